// Package words holds wording that several packages share.
package words

import "fmt"

// Count writes a number with its noun, as in "1 pod" or "3 pods".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
