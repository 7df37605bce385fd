package clock

import (
	"testing"

	"cep/runtime/internal/cluster/record"
)

func TestDeployDoesNotWaitForAnEventThatIsFarAhead(t *testing.T) {
	r := newRig(t, 1, second, tagged, tagged+` rule visited { on Visit emit Visited { id } }`)
	from := r.now + record.FarAhead + 1
	r.event(0, r.now+3000*second)
	r.append(&record.Deploy{Version: 2})
	r.pass(2 * second)
	if s := r.clock.Status(r.now); s.Deployed != 1 {
		t.Errorf("version %d counts as deployed while events of the present go to the old one", s.Deployed)
	}
	r.pass(7 * second)
	if r.wantDeployed(2, from); r.tick().Versions[0].Number != 2 {
		t.Errorf("the last tick is %+v", r.tick())
	}
}
