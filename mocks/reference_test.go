package mocks_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"net"
	"net/http"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aws/amazon-ec2-metadata-mock/pkg/config/defaults"

	"github.com/drainlab/drainlab/internal/plumbing/gobuild"
	"github.com/drainlab/drainlab/mocks/cloud"
)

// buildReference builds Amazon's mock in its own module, which has the checksums of what it needs.
func buildReference(t *testing.T) string {
	dir, err := gobuild.Go(t.Context(), ".", nil, "list", "-m", "-f", "{{.Dir}}", "github.com/aws/amazon-ec2-metadata-mock")
	program := filepath.Join(t.TempDir(), "ec2-metadata-mock")
	if err == nil {
		_, err = gobuild.Go(t.Context(), strings.TrimSpace(string(dir)), nil, "build", "-o", program, "./cmd/ec2-metadata-mock")
	}
	if err != nil {
		t.Fatal(err)
	}
	return program
}

// startReference runs it on loopback, requiring tokens, and returns its URL.
func (w *world) startReference(program string) string {
	free, err := net.Listen("tcp", "127.0.0.1:0")
	w.must(err)
	port := fmt.Sprint(free.Addr().(*net.TCPAddr).Port)
	w.must(free.Close())

	cmd := exec.CommandContext(w.ctx, program, "--hostname", "127.0.0.1", "--port", port, "--imdsv2")
	cmd.Dir = w.t.TempDir()
	cmd.Env = []string{"HOME=" + cmd.Dir}
	w.must(cmd.Start())
	w.t.Cleanup(func() { _ = cmd.Wait() }) // The end of w.ctx has killed it.

	url := "http://127.0.0.1:" + port
	for errorOf(w.send(http.MethodGet, url, "")) != nil {
		w.must(w.ctx.Err())
		time.Sleep(10 * time.Millisecond)
	}
	return url
}

// referencePaths lists every item of Amazon's mock, and every folder above one.
func (w *world) referencePaths() []string {
	var sections map[string]struct{ Paths map[string]string }
	w.must(json.Unmarshal(defaults.GetDefaultValues(), &sections))
	paths := map[string]bool{"/": true}
	for _, section := range sections {
		for _, path := range section.Paths {
			for ; path != "/"; path = filepath.Dir(path) {
				paths[path] = true
			}
		}
	}
	return slices.Sorted(maps.Keys(paths))
}

// blanks hides what differs from one run to the next, but only if it has the right form.
var blanks = map[string]*regexp.Regexp{
	"TIME":  regexp.MustCompile(`\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ`),
	"DATE":  regexp.MustCompile(`\d\d? [A-Z][a-z]{2} \d{4} \d\d:\d\d:\d\d GMT`),
	"EVENT": regexp.MustCompile(`instance-event-[0-9a-f]{17}`),
}

// canonical drops the layout of JSON and a listing's last newline.
func canonical(body string) string {
	var value any
	if json.Unmarshal([]byte(body), &value) == nil {
		compact, _ := json.Marshal(value)
		body = string(compact)
	}
	for name, blank := range blanks {
		body = blank.ReplaceAllString(body, name)
	}
	return strings.TrimSuffix(body, "\n")
}

// asOurs turns the reference's reply into what ours should be. We differ from Amazon's mock in these ways:
//   - The id, type, life cycle, private name, zone and account are the instance's own, to agree with EC2 and the Node.
//     Public addresses, the MAC address and the role's credentials stay samples.
//   - tags/ is absent, since EC2 shows tags only if asked to.
//   - A notice's times are constant, since the handler takes each change for a new event.
//   - The idle list of events is [], since the handler counts a 404 there as an error.
//   - An event has no NotBeforeDeadline, and ended events are in a history, as on EC2.
//   - A bad token gets 401 even where tokens are optional, and each read says how long its token has left, as on EC2.
//   - JSON is compact and text/plain, error pages are short, and no listing ends in a newline.
func asOurs(path, body string, inst cloud.Instance) string {
	body = strings.NewReplacer(
		"i-1234567890abcdef0", inst.ID, "m4.xlarge", inst.Type, "on-demand", inst.CapacityType,
		"ip-172-16-34-43.ec2.internal", inst.PrivateDNS, "172.16.34.43", inst.PrivateIP, "10.0.7.10", inst.PrivateIP,
		"us-east-1f", inst.Zone, "use1-az4", cloud.ZoneID(inst.Zone), "515336597381", cloud.Account, `"0123456789"`, `"`+cloud.Account+`"`,
	).Replace(body)
	switch path {
	case "/latest/meta-data":
		return strings.TrimSuffix(body, "\ntags/")
	case "/latest/meta-data/events/maintenance":
		return "history\n" + body
	case "/latest/meta-data/events/maintenance/scheduled":
		return strings.NewReplacer(`,"NotBeforeDeadline":"DATE"`, "", "The instance is scheduled for system-reboot", "The host is scheduled for a reboot").Replace(body)
	}
	return body
}

func TestIMDSAgreesWithAmazonsMock(t *testing.T) {
	t.Parallel()
	program := buildReference(t)
	w := newWorld(t)
	inst := w.launch("a", tokens(cloud.TokensRequired))
	w.raiseEverySignal("a")
	ours, theirs := w.IMDSURL(inst.NodeName), w.startReference(program)

	var ourToken, theirToken string
	for _, ttl := range []string{"", "x", "-1", "0", "21601", "1", "21600"} {
		got := w.do(http.MethodPut, ours+"/latest/api/token", "", ttlHeader, ttl)
		want := w.do(http.MethodPut, theirs+"/latest/api/token", "", ttlHeader, ttl)
		equal(t, "token for "+ttl, fmt.Sprintln(got.status, got.header.Get(ttlHeader)), fmt.Sprintln(want.status, want.header.Get(ttlHeader)))
		ourToken, theirToken = got.body, want.body
	}
	for _, token := range []string{"", "wrong"} {
		got := w.do(http.MethodGet, ours+"/latest/meta-data/"+spotItem, "", tokenHeader, token)
		equal(t, "status with the token "+token, got.status, w.do(http.MethodGet, theirs+"/latest/meta-data/"+spotItem, "", tokenHeader, token).status)
	}

	paths := w.referencePaths()
	t.Logf("comparing %d paths", len(paths))
	for _, path := range paths {
		got := w.do(http.MethodGet, ours+path, "", tokenHeader, ourToken)
		want := w.do(http.MethodGet, theirs+path, "", tokenHeader, theirToken)
		equal(t, "the reference's status for "+path, want.status, http.StatusOK)
		if strings.HasPrefix(path, "/latest/meta-data/tags") {
			equal(t, path, got.status, http.StatusNotFound)
			continue
		}
		equal(t, path, canonical(got.body), asOurs(path, canonical(want.body), inst))
	}
}
