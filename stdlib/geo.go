package stdlib

import (
	"errors"
	"math"

	"cep/internal/checked"
	"cep/lang/value"
)

const earthRadiusKm = 6371

var errPolygon = errors.New("a polygon is a list of at least three corners, each [latitude, longitude]")

func geoFunctions() []Function {
	return []Function{{
		Name: "geo.distance_km",
		Doc:  "The distance between two places, given in degrees, along a sphere with a radius of 6371 km.",
		Signatures: []Signature{fallible(floatType, distance,
			param("lat1", floatType), param("lon1", floatType), param("lat2", floatType), param("lon2", floatType))},
		Examples: []Example{{`math.round(geo.distance_km(41.9, 12.5, 48.86, 2.35))`, `1106`}},
	}, {
		Name: "geo.in_polygon",
		Doc: "Whether a place is inside a polygon or on its edge. Each corner is `[lat, lon]`, and the last is joined " +
			"to the first. Edges are straight in degrees, so split an area that crosses longitude 180.",
		Signatures: []Signature{fallible(boolType, inPolygon,
			param("lat", floatType), param("lon", floatType), param("polygon", value.ListOf(value.ListOf(floatType))))},
		Examples: []Example{{`geo.in_polygon(45.5, 9.2, [[45.0, 9.0], [46.0, 9.0], [46.0, 10.0], [45.0, 10.0]])`, `true`}},
	}}
}

// distance is the haversine formula, which stays accurate for places that are close together.
func distance(c *Call) (value.Value, error) {
	radians := func(i int) float64 { return float64(c.Args[i].Float() * (math.Pi / 180)) }
	lat1, lon1, lat2, lon2 := radians(0), radians(1), radians(2), radians(3)
	north, east := math.Sin((lat2-lat1)/2), math.Sin((lon2-lon1)/2)
	haversine := float64(north*north) + float64(math.Cos(lat1)*math.Cos(lat2)*(east*east))
	return checked.Float(2 * earthRadiusKm * math.Asin(math.Sqrt(min(max(haversine, 0), 1))))
}

type point struct{ lat, lon float64 }

// inPolygon counts the edges that a ray going east from the place crosses: an odd number means inside.
func inPolygon(c *Call) (value.Value, error) {
	p, corners := point{c.Args[0].Float(), c.Args[1].Float()}, c.Args[2].Elems()
	if len(corners) < 3 {
		return missing, errPolygon
	}
	inside, onEdge := false, false
	from, _ := cornerOf(corners[len(corners)-1])
	for _, corner := range corners {
		to, ok := cornerOf(corner)
		if !ok {
			return missing, errPolygon
		}
		side := float64((to.lon-from.lon)*(p.lat-from.lat)) - float64((to.lat-from.lat)*(p.lon-from.lon))
		onEdge = onEdge || side == 0 && between(p.lat, from.lat, to.lat) && between(p.lon, from.lon, to.lon)
		if (from.lat > p.lat) != (to.lat > p.lat) && (side > 0) == (to.lat > from.lat) {
			inside = !inside
		}
		from = to
	}
	return value.OfBool(inside || onEdge), nil
}

func cornerOf(v value.Value) (point, bool) {
	parts := v.Elems()
	if len(parts) != 2 || parts[0].IsMissing() || parts[1].IsMissing() {
		return point{}, false
	}
	return point{parts[0].Float(), parts[1].Float()}, true
}

func between(x, a, b float64) bool { return min(a, b) <= x && x <= max(a, b) }
