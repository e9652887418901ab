package scenario

// Source is the file that a scenario was read from.
type Source struct {
	File string
	Text []byte
}
