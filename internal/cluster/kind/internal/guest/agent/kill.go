package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// killMachine returns once the kubelet, containerd and all containers are dead.
func killMachine() error {
	for deadline := time.Now().Add(30 * time.Second); ; time.Sleep(5 * time.Millisecond) {
		pids := processesIn("kubelet.service", "containerd.service", "kubepods")
		if len(pids) == 0 {
			return nil
		}
		if time.Now().After(deadline) {
			return fmt.Errorf("processes %v survive SIGKILL", pids)
		}
		// All stop before any dies, so that none can report another's death.
		signalAll(pids, syscall.SIGSTOP)
		signalAll(pids, syscall.SIGKILL)
	}
}

func killPod(uid string) error {
	// In a slice's name, a dash would mean a level.
	pids := slices.DeleteFunc(processesIn("pod"+strings.ReplaceAll(uid, "-", "_")), func(pid int) bool {
		return readProc(pid, "comm") == "pause\n"
	})
	if len(pids) == 0 {
		return fmt.Errorf("pod %s has no process", uid)
	}
	signalAll(pids, syscall.SIGKILL)
	return nil
}

// processesIn lists the processes that are in a cgroup whose path holds one of the names.
func processesIn(names ...string) []int {
	var pids []int
	dirs, _ := filepath.Glob("/proc/[0-9]*")
	for _, dir := range dirs {
		pid, _ := strconv.Atoi(filepath.Base(dir))
		cgroups := readProc(pid, "cgroup")
		if slices.ContainsFunc(names, func(name string) bool { return strings.Contains(cgroups, name) }) {
			pids = append(pids, pid)
		}
	}
	return pids
}

// readProc returns nothing for a process that has ended.
func readProc(pid int, file string) string {
	text, _ := os.ReadFile(fmt.Sprintf("/proc/%d/%s", pid, file))
	return string(text)
}

func signalAll(pids []int, signal syscall.Signal) {
	for _, pid := range pids {
		_ = syscall.Kill(pid, signal) // It may have ended by itself.
	}
}
