package application

import (
	"net/http"
	"testing"

	"cep/runtime/internal/testing/pulsartest"
)

func TestACatalogDoesWithoutTheAdminAPI(t *testing.T) {
	t.Parallel()
	direct := pulsartest.New(t)
	gated, gate := direct.Gated(t)
	catalog, input := NewCatalog(connect(t, gated)), Name("a").Input("in")
	direct.Admin(t, http.MethodPut, direct.Topic("in")+"/partitions", 2)
	if _, err := catalog.Partitions(t.Context(), input); err != nil {
		t.Fatal(err)
	}

	gate.Shut.Store(true)
	catalog.Forget(input)
	if got, err := catalog.Partitions(t.Context(), input); len(got) != 2 || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
	direct.Admin(t, http.MethodPost, direct.Topic("in")+"/partitions", 3)
	if got, err := catalog.Partition(t.Context(), input, 2); got != "persistent://"+direct.Namespace+"/in-partition-2" {
		t.Errorf("the new partition is %q, %v", got, err)
	}
}
