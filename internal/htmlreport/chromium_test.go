package htmlreport

import (
	"bufio"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// tab is a page in headless Chromium, driven over the DevTools protocol's pipe.
type tab struct {
	t        *testing.T
	requests *os.File
	replies  *bufio.Reader
	session  string
	sent     int
	// complaints holds exceptions and breaches of the page's policy. Any that are left fail the test.
	complaints []string
}

type params = map[string]any

// patience is far more than a busy machine needs; it only turns a hang into a failure.
const patience = 3 * time.Minute

func findChromium(t *testing.T) string {
	// Where both exist, as on GitHub's runners, only Chrome is allowed its sandbox.
	for _, name := range []string{"google-chrome", "chromium"} {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	if os.Getenv("CI") != "" {
		t.Fatal("CI is set, and neither chromium nor google-chrome is on PATH")
	}
	t.Skip("neither chromium nor google-chrome is on PATH")
	return ""
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// openTab shows a page from a file, as a user would.
func openTab(t *testing.T, page string) *tab {
	program, dir := findChromium(t), t.TempDir()
	file := filepath.Join(dir, FileName)
	if err := os.WriteFile(file, []byte(page), 0o600); err != nil {
		t.Fatal(err)
	}
	b := start(t, program, filepath.Join(dir, "profile"))
	t.Cleanup(func() {
		for _, complaint := range b.complaints {
			t.Errorf("the browser complains: %s", complaint)
		}
	})
	var target struct{ TargetID, SessionID string }
	b.call("Target.createTarget", params{"url": "about:blank"}, &target)
	b.call("Target.attachToTarget", params{"targetId": target.TargetID, "flatten": true}, &target)
	b.session = target.SessionID
	for _, domain := range []string{"Page", "Runtime", "Log"} {
		b.call(domain+".enable", nil, nil)
	}
	b.call("Emulation.setFocusEmulationEnabled", params{"enabled": true}, nil)
	b.call("Page.navigate", params{"url": "file://" + file}, nil)
	b.await(`all('main').length && document.readyState == 'complete'`)
	return b
}

func start(t *testing.T, program, profile string) *tab {
	args := []string{
		"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking", "--disable-component-update",
		"--disable-sync", "--remote-debugging-pipe", "--window-size=1400,900", "--user-data-dir=" + profile,
	}
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox")
	}
	theirInput, requests, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer theirInput.Close()
	replies, theirOutput, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer theirOutput.Close()
	var stderr strings.Builder
	cmd := exec.Command(program, args...)
	cmd.ExtraFiles, cmd.Stderr = []*os.File{theirInput, theirOutput}, &stderr
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	watchdog := time.AfterFunc(patience, func() { _ = cmd.Process.Kill() })
	t.Cleanup(func() {
		requests.Close() // Chromium ends when its pipe does.
		if err := cmd.Wait(); err != nil {
			t.Logf("%s: %v\n%s", program, err, &stderr)
		}
		watchdog.Stop()
		replies.Close()
	})
	return &tab{t: t, requests: requests, replies: bufio.NewReader(replies)}
}

func (b *tab) call(method string, arguments params, result any) {
	b.t.Helper()
	b.sent++
	request := params{"id": b.sent, "method": method, "params": arguments}
	if b.session != "" {
		request["sessionId"] = b.session
	}
	if _, err := b.requests.Write(append(must(json.Marshal(request)), 0)); err != nil {
		b.t.Fatal(err)
	}
	for {
		text, err := b.replies.ReadBytes(0)
		if err != nil {
			b.t.Fatalf("%s: %v", method, err)
		}
		reply := struct {
			ID     int
			Method string
			Error  json.RawMessage
			Result any
		}{Result: result}
		switch err := json.Unmarshal(text[:len(text)-1], &reply); {
		case err != nil, reply.Error != nil:
			b.t.Fatalf("%s: %v: %s", method, err, text)
		case reply.ID == b.sent:
			return
		case reply.Method == "Runtime.exceptionThrown", reply.Method == "Log.entryAdded":
			b.complaints = append(b.complaints, string(text))
		}
	}
}

// eval gives an expression's value as a string. In it, all(selector) lists elements and texts(selector) their text.
func (b *tab) eval(expression string) string {
	b.t.Helper()
	var reply struct {
		Result           struct{ Value string }
		ExceptionDetails json.RawMessage
	}
	b.call("Runtime.evaluate", params{"awaitPromise": true, "expression": `(async () => {
		const all = selector => [...document.querySelectorAll(selector)];
		const texts = selector => all(selector).map(found => found.textContent.trim());
		return String(await (` + expression + `));
	})()`}, &reply)
	if reply.ExceptionDetails != nil {
		b.t.Fatalf("%s: %s", expression, reply.ExceptionDetails)
	}
	return reply.Result.Value
}

func (b *tab) want(expression, expected string) {
	b.t.Helper()
	want(b.t, expression, b.eval(expression), expected)
}

// await looks again at each frame, until the watchdog ends the browser.
func (b *tab) await(condition string) {
	b.t.Helper()
	for b.eval("!!("+condition+")") != "true" {
		b.eval("new Promise(requestAnimationFrame)")
	}
}

var keyCodes = map[string]int{"Tab": 9, "Enter": 13, " ": 32, "End": 35, "Home": 36, "ArrowLeft": 37, "ArrowUp": 38, "ArrowRight": 39, "ArrowDown": 40}

func (b *tab) press(keys ...string) {
	b.t.Helper()
	for _, key := range keys {
		text := map[string]string{"Enter": "\r", " ": " "}[key]
		b.call("Input.dispatchKeyEvent", params{"type": "keyDown", "key": key, "windowsVirtualKeyCode": keyCodes[key], "text": text}, nil)
		b.call("Input.dispatchKeyEvent", params{"type": "keyUp", "key": key, "windowsVirtualKeyCode": keyCodes[key]}, nil)
	}
}

// tabTo presses Tab until the focus is on an element that matches.
func (b *tab) tabTo(selector string) {
	b.t.Helper()
	for range 40 {
		if b.press("Tab"); b.eval("document.activeElement.matches(`"+selector+"`)") == "true" {
			return
		}
	}
	b.t.Fatalf("Tab does not reach %s", selector)
}

func (b *tab) resize(width, height int) {
	b.t.Helper()
	b.call("Emulation.setDeviceMetricsOverride", params{"width": width, "height": height, "deviceScaleFactor": 1, "mobile": false}, nil)
	b.await(fmt.Sprint("innerWidth == ", width))
}

// mouse moves to the middle of an element, and then sends the other events there.
func (b *tab) mouse(element string, events ...string) {
	b.t.Helper()
	var x, y float64
	middle := b.eval(`(found => {
		found.scrollIntoView({block: 'center', inline: 'center'});
		const box = found.getBoundingClientRect();
		return (box.x + box.width / 2) + ' ' + (box.y + box.height / 2);
	})(` + element + `)`)
	must(fmt.Sscan(middle, &x, &y))
	for _, event := range append([]string{"mouseMoved"}, events...) {
		b.call("Input.dispatchMouseEvent", params{"type": event, "x": x, "y": y, "button": "left", "clickCount": 1}, nil)
	}
}

func (b *tab) click(element string) {
	b.t.Helper()
	b.mouse(element, "mousePressed", "mouseReleased")
}

func (b *tab) search(words string) {
	b.t.Helper()
	b.eval(`all('[type="search"]')[0].select()`)
	b.call("Input.insertText", params{"text": words}, nil)
}
