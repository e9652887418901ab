package main

import (
	"bufio"
	"encoding/binary"
	"errors"
	"io"
	"math"
	"net"
	"os"
	"strings"
	"sync"
	"syscall"
	"time"
)

const (
	busSocket = "/run/drainlab/bus"
	// systemdSocket is where a kubelet talks to systemd on a machine with no bus.
	systemdSocket = "/run/systemd/private"

	busName    = "org.freedesktop.DBus"
	logindName = "org.freedesktop.login1"

	// subscribeTimeout covers a kubelet that is still starting.
	subscribeTimeout = time.Minute
)

// logind triggers the kubelet's own graceful node shutdown. The kubelet hears of a shutdown only from
// systemd-logind over D-Bus, and kind's image runs neither. This is just enough of both: it answers the
// kubelet's calls to the bus and to logind, and passes all others on to systemd.
type logind struct {
	// subscriber holds the kubelet's connection once it listens for a shutdown.
	subscriber chan *peer
	// released closes when the kubelet gives up its inhibitor lock, and halted when the power is cut.
	released, halted chan struct{}
	release, halt    func()
}

func newLogind() *logind {
	l := &logind{subscriber: make(chan *peer, 1), released: make(chan struct{}), halted: make(chan struct{})}
	l.release = sync.OnceFunc(func() { close(l.released) })
	l.halt = sync.OnceFunc(func() { close(l.halted) })
	return l
}

func (l *logind) listen(socket, systemd string) error {
	_ = os.Remove(socket) // The last machine's.
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: socket})
	if err != nil {
		return err
	}
	go func() {
		for {
			conn, err := listener.AcceptUnix()
			if err != nil {
				return
			}
			go func() { _ = l.serve(newPeer(conn), systemd) }() // It ends when the kubelet does.
		}
	}()
	return nil
}

// shutDown announces a shutdown and waits until the kubelet lets it proceed.
func (l *logind) shutDown() error {
	select {
	case kubelet := <-l.subscriber:
		signal := encode(signalMessage, "b", number(1),
			field{pathField, "o", text("/org/freedesktop/login1")},
			field{interfaceField, "s", text(logindName + ".Manager")},
			field{memberField, "s", text("PrepareForShutdown")})
		if err := kubelet.send(signal, nil); err != nil {
			return err
		}
	case <-l.released:
	case <-l.halted:
	case <-time.After(subscribeTimeout):
		return errors.New("the kubelet does not listen for a shutdown")
	}
	select {
	case <-l.released:
	case <-l.halted:
	}
	return nil
}

func (l *logind) serve(client *peer, systemdPath string) error {
	defer client.conn.Close()
	if err := client.greet(); err != nil {
		return err
	}
	systemd, err := dialPeer(systemdPath)
	if err != nil {
		return err
	}
	defer systemd.conn.Close()
	go func() {
		defer client.conn.Close()
		for {
			m, err := readMessage(systemd.reader)
			if err != nil || client.send(m.raw, nil) != nil {
				return
			}
		}
	}()
	for {
		call, err := readMessage(client.reader)
		if err != nil {
			return err
		}
		if to := call.texts[destinationField]; to == busName || to == logindName {
			err = l.answer(client, call)
		} else {
			err = systemd.send(call.raw, nil)
		}
		if err != nil {
			return err
		}
	}
}

func (l *logind) answer(client *peer, call message) error {
	switch call.texts[memberField] {
	case "Hello":
		return client.send(call.reply("s", text(":1.1")), nil)
	case "Get":
		// The only property that it asks for is InhibitDelayMaxUSec: a variant that holds a uint64.
		return client.send(call.reply("v", binary.LittleEndian.AppendUint64(pad(signature("t"), 8), math.MaxInt32*1000)), nil)
	case "Inhibit":
		// The lock is a descriptor, which the kubelet closes when its pods have stopped.
		watch, lock, err := os.Pipe()
		if err != nil {
			return err
		}
		defer lock.Close()
		go func() {
			_, _ = io.Copy(io.Discard, watch)
			l.release()
		}()
		return client.send(call.reply("h", number(0), field{descriptorsField, "u", number(1)}), syscall.UnixRights(int(lock.Fd())))
	case "AddMatch":
		err := client.send(call.reply("", nil), nil)
		if strings.Contains(string(call.raw), "PrepareForShutdown") {
			// The kubelet starts to take signals a moment after this reply.
			time.AfterFunc(time.Second, func() { l.subscriber <- client })
		}
		return err
	}
	return client.send(call.reply("", nil), nil)
}

// peer is one end of a D-Bus connection.
type peer struct {
	conn    *net.UnixConn
	reader  *bufio.Reader
	writing sync.Mutex
}

func newPeer(conn *net.UnixConn) *peer { return &peer{conn: conn, reader: bufio.NewReader(conn)} }

func (p *peer) send(data, rights []byte) error {
	p.writing.Lock()
	defer p.writing.Unlock()
	n, _, err := p.conn.WriteMsgUnix(data, rights, nil)
	if err == nil && n < len(data) {
		_, err = p.conn.Write(data[n:])
	}
	return err
}

// greet is the server's side of authentication. Only root can open the socket, so anyone is let in.
func (p *peer) greet() error {
	for {
		line, err := p.reader.ReadString('\n')
		if err != nil {
			return err
		}
		reply := "REJECTED EXTERNAL"
		switch line = strings.Trim(line, "\x00\r\n"); {
		case line == "BEGIN":
			return nil
		case line == "NEGOTIATE_UNIX_FD":
			reply = "AGREE_UNIX_FD"
		case strings.HasPrefix(line, "AUTH EXTERNAL"):
			reply = "OK " + strings.Repeat("0", 32)
		}
		if err := p.send([]byte(reply+"\r\n"), nil); err != nil {
			return err
		}
	}
}

// dialPeer connects as whoever the kernel says we are.
func dialPeer(path string) (*peer, error) {
	conn, err := net.DialUnix("unix", nil, &net.UnixAddr{Name: path})
	if err != nil {
		return nil, err
	}
	p := newPeer(conn)
	err = p.send([]byte("\x00AUTH EXTERNAL\r\nDATA\r\nBEGIN\r\n"), nil)
	for line := ""; err == nil && !strings.HasPrefix(line, "OK"); {
		line, err = p.reader.ReadString('\n')
	}
	if err != nil {
		return nil, errors.Join(err, conn.Close())
	}
	return p, nil
}
