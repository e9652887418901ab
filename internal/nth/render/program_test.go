package render_test

import (
	"bytes"
	"encoding/pem"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/fstest"

	"github.com/drainlab/drainlab/harness/scenario"
	"github.com/drainlab/drainlab/internal/nth/build"
	"github.com/drainlab/drainlab/internal/nth/render"
)

// The real handler, given the rendered environment, finds its credentials in its own folder and calls
// our endpoints. Its values name a second listener, which must hear nothing.
func TestRealHandlerCallsOnlyOurEndpoints(t *testing.T) {
	program := must(release(t).Program(t.Context()))
	decoy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		t.Errorf("the user's address got %s %s", r.Method, r.URL)
		http.NotFound(w, r)
	}))
	defer decoy.Close()
	values := fmt.Sprintf(`values: {instanceMetadataURL: %[1]q, awsEndpoint: %[1]q, queueURL: %[1]q, enablePrometheusServer: true,
  extraEnv: [{name: HTTPS_PROXY, value: %[1]q}, {name: KUBERNETES_SERVICE_PORT, value: "%d"}]}`, decoy.URL, decoy.Listener.Addr().(*net.TCPAddr).Port)

	for mode, calls := range map[scenario.Mode][]string{
		imds:  {"/imds/node-1/latest/", "/api/v1/nodes Bearer our-token"},
		queue: {"/aws/pod-1"},
	} {
		t.Run(string(mode), func(t *testing.T) {
			var awaited sync.WaitGroup
			heard := map[string]func(){}
			for _, call := range calls {
				awaited.Add(1)
				heard[call] = sync.OnceFunc(awaited.Done)
			}
			listen := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				for call, done := range heard {
					if strings.HasPrefix(r.URL.Path+" "+r.Header.Get("Authorization"), call) {
						done()
					}
				}
				http.NotFound(w, r)
			})
			aws, kube := httptest.NewServer(listen), httptest.NewTLSServer(listen)
			defer aws.Close()
			defer kube.Close()
			e := render.Endpoints{IMDS: aws.URL + "/imds/$(NODE_NAME)", AWS: aws.URL + "/aws/$(POD_NAME)", QueueURL: aws.URL + "/queue"}
			e.KubeHost, e.KubePort, _ = net.SplitHostPort(kube.Listener.Addr().String())

			var log bytes.Buffer
			cmd := exec.CommandContext(t.Context(), program)
			cmd.Stdout, cmd.Stderr = &log, &log
			cmd.Dir = t.TempDir()
			if err := os.CopyFS(filepath.Join(cmd.Dir, build.ServiceAccountDir), fstest.MapFS{
				"token":  {Data: []byte("our-token")},
				"ca.crt": {Data: pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: kube.Certificate().Raw})},
			}); err != nil {
				t.Fatal(err)
			}
			for name, value := range envOf(rendered(t, mode, values).Objects(e)) {
				cmd.Env = append(cmd.Env, name+"="+value)
			}
			if err := cmd.Start(); err != nil {
				t.Fatal(err)
			}
			go func() {
				awaited.Wait()
				_ = cmd.Process.Kill()
			}()
			// A handler that hears only 404s soon gives up, so this ends even if a call never comes.
			if err := cmd.Wait(); cmd.ProcessState.Exited() {
				t.Errorf("it ended (%v) before it made the calls %q:\n%s", err, calls, &log)
			}
		})
	}
}
