package kind

import (
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
)

func TestInboxRoutesByHostAndNeedsTheSecret(t *testing.T) {
	in := newCallbacks()
	var first, second diary
	post := func(path, body string) int {
		response := httptest.NewRecorder()
		in.server.Handler.ServeHTTP(response, httptest.NewRequest(http.MethodPost, path, strings.NewReader(body)))
		return response.Code
	}
	in.route("a", &first)
	in.route("b", &second)
	post(in.secret+"/a/pod/started", "")
	post(in.secret+"/b/pod/log", "one\n\ntwo\n")
	for _, path := range []string{"/guess/a/pod/exited", in.secret + "/a/pod/danced"} {
		if code := post(path, ""); code != http.StatusNotFound {
			t.Errorf("%s got %d", path, code)
		}
	}
	in.route("a", nil)
	post(in.secret+"/a/pod/exited", "")

	if a, b := first.of("pod"), second.of("pod"); !slices.Equal(a, []string{"started"}) || !slices.Equal(b, []string{"one", "", "two"}) {
		t.Errorf("got %q and %q", a, b)
	}
}
