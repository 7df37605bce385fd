package stdlib

import (
	"encoding/base64"
	"net/url"
	"strings"
	"unicode/utf8"

	"cep/lang/value"
)

func decodeFunctions() []Function {
	return []Function{{
		Name: "base64.decode",
		Doc: "The text that Base64 stands for, in the standard or the URL alphabet, with or without padding and line breaks. " +
			"Missing if it is not Base64, or stands for bytes that are not UTF-8.",
		Signatures: decoding(decodeBase64),
		Examples:   []Example{{`base64.decode("d2hvYW1p")`, `"whoami"`}, {`base64.decode("who am i")`, `null`}},
	}, {
		Name: "url.decode",
		Doc: "The text with each `%XX` replaced by its byte, and each `+` by a space, as in a query. " +
			"Missing if a `%` lacks its two digits, or the result is not UTF-8.",
		Signatures: decoding(url.QueryUnescape),
		Examples:   []Example{{`url.decode("q=caf%C3%A9+au+lait")`, `"q=café au lait"`}, {`url.decode("100%")`, `null`}},
	}}
}

func decoding(decode func(string) (string, error)) []Signature {
	return []Signature{total(optional(stringType), func(c *Call) value.Value {
		text, err := decode(c.Args[0].Str())
		if err != nil || !utf8.ValidString(text) {
			return missing
		}
		return value.OfString(text)
	}, subjectText)}
}

func decodeBase64(text string) (string, error) {
	text = strings.TrimSpace(text)
	encoding := base64.RawStdEncoding
	switch padded, forURL := strings.HasSuffix(text, "="), strings.ContainsAny(text, "-_"); {
	case padded && forURL:
		encoding = base64.URLEncoding
	case padded:
		encoding = base64.StdEncoding
	case forURL:
		encoding = base64.RawURLEncoding
	}
	decoded, err := encoding.DecodeString(text)
	return value.Borrow(decoded).Str(), err
}
