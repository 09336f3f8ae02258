package store

import (
	"math/rand/v2"
	"reflect"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"cartq/pkg/wire"
	"cartq/storedproc/rules"
)

// fill sets each field with a chance, so that both plain records and all their near misses come up.
func fill(random *rand.Rand, value reflect.Value, chance float64) {
	switch pointer := value.Addr().Interface().(type) {
	case *string:
		*pointer = []string{"tee", `a "b" \ <靴>`, "19.90"}[random.IntN(3)]
	case *int64:
		*pointer = 1 + random.Int64N(1<<40)
	case *bool:
		*pointer = true
	case *time.Time:
		*pointer = time.UnixMicro(1 + random.Int64N(1<<51)).UTC()
	case *wire.Locations:
		*pointer = wire.NewLocations(map[string]int64{"east": 1})
	default:
		switch value.Kind() {
		case reflect.Struct:
			for _, field := range value.Fields() {
				if field.CanSet() && random.Float64() < chance {
					fill(random, field, chance)
				}
			}
		case reflect.Slice:
			value.Set(reflect.MakeSlice(value.Type(), 1, 1))
			fill(random, value.Index(0), chance)
		case reflect.Pointer:
			value.Set(reflect.New(value.Type().Elem()))
		case reflect.Map:
			value.Set(reflect.MakeMap(value.Type()))
			value.SetMapIndex(reflect.Zero(value.Type().Key()), reflect.Zero(value.Type().Elem()))
		}
	}
}

func TestAPlainRecordIsStoredAsItsStructSays(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var plainCarts, plainProducts int
	for range 5000 {
		var c rules.Cart
		fill(random, reflect.ValueOf(&c).Elem(), 0.35)
		if stored, ok := encodePlainCart(&c); ok {
			plainCarts++
			if want, _ := json.Marshal(&c, microsecondTimes); stored != string(want) {
				t.Fatalf("a cart is stored as %s, and not as %s", stored, want)
			}
		}

		var p rules.Product
		fill(random, reflect.ValueOf(&p).Elem(), 0.3)
		p.SKU, p.Stock = "tee", p.Stock.Balanced()
		stored, _ := EncodeProduct(&p)
		if back, err := DecodeProduct("tee", stored); err != nil || *back != p {
			t.Fatalf("%+v is stored as %s (%v)", p, stored, err)
		}
		p.SKU, p.Stock.Available, p.Stock.Shortfall = "", 0, 0
		if _, ok := encodePlainProduct(p); ok {
			plainProducts++
		}
	}
	if plainCarts < 50 || plainProducts < 50 {
		t.Errorf("only %d carts and %d products were plain", plainCarts, plainProducts)
	}
}
