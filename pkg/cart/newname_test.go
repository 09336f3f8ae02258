package cart_test

import (
	"fmt"
	"strings"
	"testing"

	"cartq/pkg/cart"
)

func TestANewNameCannotStartOrEndUnseen(t *testing.T) {
	for _, unseen := range " \u00a0\u2003\u3000\u2028\u200b\u200e\u2060\ufeff\u00ad\u3164\u2800\ufe0f" {
		for where, name := range map[string]string{"starts": string(unseen) + "X", "ends": "X" + string(unseen)} {
			err := cart.CheckNewName("sku", name)
			if err == nil || !strings.Contains(err.Error(), where) || !strings.Contains(err.Error(), fmt.Sprintf("%U", unseen)) {
				t.Errorf("%+q: got %v, want a refusal that says where and which character", name, err)
			}
		}
	}
	for _, name := range []string{"X", "TEE M", "靴\u300027", "é", "e\u0301", "\u2764\ufe0f", "葛\U000e0100"} {
		if err := cart.CheckNewName("sku", name); err != nil {
			t.Errorf("%+q: %v", name, err)
		}
	}
	if cart.CheckNewName("sku", "") == nil {
		t.Error("an empty name passed")
	}
}
