// Command agent is the power switch of one machine in a kind container. It takes net/rpc calls on its
// standard input, and lives from the machine's boot to its halt.
package main

import (
	_ "embed"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/rpc"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"sync"
	"time"

	"github.com/drainlab/drainlab/internal/cluster/kind/internal/guest/protocol"
)

//go:embed power-on.sh
var powerOnScript string

// The kubelet's unit reads its environment from this file, among others.
const kubeletEnvFile = "/var/lib/kubelet/kubeadm-flags.env"

func main() {
	log.SetFlags(0)
	// Anywhere else it would kill a real kubelet and wipe its disk.
	if _, err := os.Stat("/kind/version"); err != nil {
		log.Fatal("the agent runs only in a kind node")
	}
	if err := rpc.Register(&Machine{logind: newLogind()}); err != nil {
		log.Fatal(err)
	}
	rpc.ServeConn(protocol.Pipes{Reader: os.Stdin, WriteCloser: os.Stdout})
}

// Machine has the methods that package orders names.
type Machine struct {
	logind *logind

	// power makes a halt wait for a boot that is under way, and refuses a boot that it overtook.
	power  sync.Mutex
	halted bool
	logs   *logShipper
}

// Boot starts containerd and the kubelet.
func (m *Machine) Boot(request protocol.BootRequest, _ *protocol.Nothing) error {
	m.power.Lock()
	defer m.power.Unlock()
	if m.halted {
		return errors.New("the machine has halted")
	}
	if err := countUptime(request.UptimeFile, request.Uptime); err != nil {
		return err
	}
	if err := run("bash", "-euo", "pipefail", "-c", powerOnScript, "power-on", strconv.FormatBool(request.Fresh)); err != nil {
		return err
	}
	if err := m.logind.listen(busSocket, systemdSocket); err != nil {
		return err
	}
	request.Files[kubeletEnvFile] = fmt.Appendf(request.Files[kubeletEnvFile], "DBUS_SYSTEM_BUS_ADDRESS=unix:path=%s\n", busSocket)
	for path, content := range request.Files {
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, content, 0o600)); err != nil {
			return err
		}
	}
	m.logs = newLogShipper("/var/log/pods", request.ReportURL)
	go m.logs.follow()
	if err := run("systemctl", "start", "containerd"); err != nil {
		return err
	}
	go m.superviseKubelet()
	return run("systemctl", "start", "kubelet")
}

// superviseKubelet restarts a kubelet that exits, as some do once on cgroup v2 after making their cgroup. One that keeps on ends the agent, with its log.
// systemd cannot do this, since it would bring the kubelet back after a halt.
func (m *Machine) superviseKubelet() {
	const mostRestarts = 2
	for restarts := 0; ; time.Sleep(time.Second) {
		m.power.Lock()
		if !m.halted && len(processesIn("kubelet.service")) == 0 {
			if restarts++; restarts > mostRestarts {
				journal, _ := exec.Command("journalctl", "--unit", "kubelet", "--identifier", "kubelet", "--lines", "5", "--output", "cat").CombinedOutput()
				log.Fatalf("the kubelet keeps exiting:\n%s", journal)
			}
			_ = run("systemctl", "start", "kubelet") // The next look tells whether it did.
		}
		m.power.Unlock()
	}
}

// ShutDown tells the kubelet that the machine is going down, and waits until it has stopped its pods.
func (m *Machine) ShutDown(protocol.Nothing, *protocol.Nothing) error {
	return m.logind.shutDown()
}

// Halt kills the kubelet, containerd and every container, and delivers their last log lines.
func (m *Machine) Halt(protocol.Nothing, *protocol.Nothing) error {
	m.power.Lock()
	defer m.power.Unlock()
	m.halted = true
	m.logind.halt()
	if err := killMachine(); err != nil || m.logs == nil {
		return err
	}
	return m.logs.ship()
}

// Kill sends SIGKILL to the process of the pod with this UID.
func (m *Machine) Kill(uid string, _ *protocol.Nothing) error {
	return killPod(uid)
}

// Metrics fetches the page that a pod serves at this address.
func (m *Machine) Metrics(address string, page *[]byte) error {
	client := *protocol.Client
	client.Timeout = 10 * time.Second
	response, err := client.Get("http://" + address + "/metrics")
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return errors.New(response.Status)
	}
	*page, err = io.ReadAll(response.Body)
	return err
}

func run(name string, args ...string) error {
	if output, err := exec.Command(name, args...).CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w: %s", name, err, output)
	}
	return nil
}

// countUptime keeps a file in the format of /proc/uptime. Pods mount the file itself, so it is overwritten
// in place, and never shrinks.
func countUptime(path string, initial time.Duration) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	boot := time.Now().Add(-initial)
	go func() {
		for ; ; time.Sleep(100 * time.Millisecond) {
			if _, err := file.WriteAt(fmt.Appendf(nil, "%.2f 0.00\n", time.Since(boot).Seconds()), 0); err != nil {
				log.Fatal(err)
			}
		}
	}()
	return nil
}
