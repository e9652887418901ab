package controlplane

import (
	"errors"
	"fmt"
	"net/url"

	"go.etcd.io/etcd/server/v3/embed"
	"go.etcd.io/etcd/server/v3/storage/wal"
)

// etcdURL is a socket in the folder, which only this user can enter.
var etcdURL = url.URL{Scheme: "unix", Host: "etcd.sock:0"}

func startEtcd(fail func(error)) error {
	// etcd reserves two segments at once: 128 MB of disk for each cluster at the usual size.
	wal.SegmentSizeBytes = 4 << 20

	config := embed.NewConfig()
	config.Dir = "etcd"
	config.LogLevel = "error"
	config.UnsafeNoFsync = true
	config.EnableGRPCGateway = false
	config.ListenClientUrls = []url.URL{etcdURL}
	config.AdvertiseClientUrls = config.ListenClientUrls
	config.ListenPeerUrls = nil
	// A lone member still waits for an election, which takes up to two ticks.
	config.TickMs = 20
	config.ElectionMs = 100

	etcd, err := embed.StartEtcd(config)
	if err != nil {
		return err
	}
	select {
	case <-etcd.Server.ReadyNotify():
	case <-etcd.Server.StopNotify():
		return errors.New("stopped while starting")
	}
	go func() {
		select {
		case err := <-etcd.Err():
			fail(fmt.Errorf("etcd: %w", err))
		case <-etcd.Server.StopNotify():
			fail(errors.New("etcd stopped"))
		}
	}()
	return nil
}
