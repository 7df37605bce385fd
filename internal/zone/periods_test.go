package zone

import (
	"math/rand/v2"
	"testing"
	"time"
)

func TestPeriodsAgreeWithPackageTime(t *testing.T) {
	files, err := database()
	if err != nil {
		t.Fatal(err)
	}
	random := rand.New(rand.NewPCG(1, 2))
	for _, file := range files.File {
		location, err := Load(file.Name)
		if err != nil {
			t.Fatal(err)
		}
		periods := PeriodsOf(location)
		instants := []int64{random.Int64N(9e9), -random.Int64N(9e9)}
		for _, p := range periods[1:] {
			instants = append(instants, p.Start-1, p.Start, p.Start+random.Int64N(2e7))
		}
		for _, seconds := range instants {
			if seconds > 9.2e9 { // beyond the last year
				continue
			}
			name, offset := time.Unix(seconds, 0).In(location).Zone()
			if got := periods[periods.Find(seconds)]; got.Name != name || got.Offset != int64(offset) {
				t.Fatalf("%s at %d: got %v, want %s and %d", file.Name, seconds, got, name, offset)
			}
			// A reading is placed where the clocks show it, and no later than the instant that it was taken from.
			local := seconds + int64(offset)
			if got := periods.Place(local); got > seconds || got+periods[periods.Find(got)].Offset != local {
				t.Fatalf("%s: the reading at %d is placed at %d", file.Name, seconds, got)
			}
			if got, ok := periods.PlaceNamed(local, name); !ok || got != seconds && periods[periods.Find(got)].Name != name {
				t.Fatalf("%s: the reading at %d in %s is placed at %d", file.Name, seconds, name, got)
			}
		}
	}
}
