package webhook

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"strings"
)

// parseSecret takes one secret, or several while one replaces another.
func parseSecret(text string) (keys [][]byte, _ error) {
	for secret := range strings.FieldsSeq(text) {
		key, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(strings.TrimPrefix(secret, "whsec_"), "="))
		if err != nil || len(key) == 0 {
			return nil, errors.New("the webhook secret is not base64, with or without whsec_ before it; `echo whsec_$(openssl rand -base64 32)` makes one")
		}
		keys = append(keys, key)
	}
	return keys, nil
}

// sign returns the header webhook-signature.
func sign(keys [][]byte, id, timestamp string, body []byte) string {
	signatures := make([]string, len(keys))
	for i, key := range keys {
		mac := hmac.New(sha256.New, key)
		mac.Write([]byte(id + "." + timestamp + "."))
		mac.Write(body)
		signatures[i] = "v1," + base64.StdEncoding.EncodeToString(mac.Sum(nil))
	}
	return strings.Join(signatures, " ")
}
