package scenario

import "reflect"

// Walk calls visit with each value of type T under root, which points to a scenario or a part of one.
// visit may change the value. Helm values and Kubernetes objects are left out.
func Walk[T, Root any](root *Root, visit func(*T)) { walk(reflect.ValueOf(root), visit) }

func walk[T any](v reflect.Value, visit func(*T)) {
	if v.Type() == reflect.TypeFor[T]() {
		visit(v.Addr().Interface().(*T))
	}
	switch v.Kind() {
	case reflect.Pointer:
		if !v.IsNil() {
			walk(v.Elem(), visit)
		}
	case reflect.Struct:
		for field, value := range v.Fields() {
			if field.Tag.Get("yaml") != "-" {
				walk(value, visit)
			}
		}
	case reflect.Slice:
		for _, entry := range v.Seq2() {
			walk(entry, visit)
		}
	case reflect.Map:
		texts, _ := v.Interface().(map[string]string)
		for key, text := range texts {
			if walk(reflect.ValueOf(&text), visit); text != texts[key] {
				texts[key] = text
			}
		}
	}
}
