package driver

import (
	"cmp"

	"cep/runtime/internal/engine"
	"cep/runtime/internal/engine/inspect"
	"cep/runtime/internal/engine/statefile"
	"cep/runtime/internal/live"
)

// Inspect reports what is kept for a key.
func (d *Driver) Inspect(q inspect.Question) (*inspect.Report, error) {
	inspection, err := d.Program.NewInspection(q)
	if err != nil {
		return nil, live.UsageError(err.Error())
	}
	add := func(record []byte) error { return inspection.Add(record, d.clock.Time) }
	err = cmp.Or(
		d.engine.Each(func(shard *engine.Shard) error {
			if q.Key == nil {
				return shard.SaveKeyless(add)
			}
			return shard.SaveKey(*q.Key, add)
		}),
		d.eachEvent(func(e statefile.Event) error {
			if !e.Ran {
				inspection.AddWaiting(&e.Event)
			}
			return nil
		}),
	)
	if err != nil {
		return nil, err
	}
	return inspection.Report(d.clock.Time)
}

// Forecast says what a switch would lose now.
func (d *Driver) Forecast(edit *engine.Edit) (statefile.Forecast, error) {
	held := engine.Holdings{}
	err := d.engine.Each(func(shard *engine.Shard) (err error) {
		census := shard.NewCensus(edit.Losers())
		for done := false; !done && err == nil; {
			done, err = census.CountMore(d.clock.Time)
		}
		for part, holding := range census.Holdings {
			held.Add(part, holding)
		}
		return err
	})
	forecast := statefile.NewForecast(edit, held)
	err = cmp.Or(err, d.eachEvent(forecast.Count))
	return forecast, err
}
