package controlplane

import (
	"context"
	"errors"
	"fmt"
	"net/url"

	"go.etcd.io/etcd/server/v3/embed"
	"go.etcd.io/etcd/server/v3/etcdserver"
	"go.etcd.io/etcd/server/v3/storage/wal"
	"go.etcd.io/raft/v3/raftpb"
)

// etcdURL is a socket in the folder, which only this user can enter.
var etcdURL = url.URL{Scheme: "unix", Host: "etcd.sock:0"}

func startEtcd(ctx context.Context, fail func(error)) (*etcdserver.EtcdServer, error) {
	// etcd reserves two segments at once: 128 MB of disk for each cluster at the usual size.
	// https://github.com/etcd-io/etcd/blob/v3.6.5/server/storage/wal/wal.go#L55
	wal.SegmentSizeBytes = 4 << 20

	config := embed.NewConfig()
	config.Dir = "etcd"
	config.LogLevel = "panic" // Its errors at a first start are harmless and would mislead.
	config.UnsafeNoFsync = true
	config.EnableGRPCGateway = false
	config.ListenClientUrls = []url.URL{etcdURL}
	config.AdvertiseClientUrls = config.ListenClientUrls
	config.ListenPeerUrls = nil
	// Slow ticks cost nothing while idle, and lengthen the time that a request may take on a busy machine.
	config.TickMs = 1000
	config.ElectionMs = 10_000

	etcd, err := embed.StartEtcd(config)
	if err != nil {
		return nil, err
	}
	// Even a lone member waits for its election timeout, unless it is told that the time has come.
	// https://github.com/etcd-io/raft/blob/v3.6.0/raft.go#L1753
	self := uint64(etcd.Server.MemberID())
	stand := raftpb.Message{Type: raftpb.MsgTimeoutNow, From: self, To: self}
	if err := until(ctx, func() bool { return etcd.Server.Lead() == self || etcd.Server.Process(ctx, stand) != nil }); err != nil {
		return nil, err
	}
	select {
	case <-etcd.Server.ReadyNotify():
	case <-etcd.Server.StopNotify():
		return nil, errors.New("stopped while starting")
	}
	go func() {
		select {
		case err := <-etcd.Err():
			fail(fmt.Errorf("etcd: %w", err))
		case <-etcd.Server.StopNotify():
			fail(errors.New("etcd stopped"))
		}
	}()
	return etcd.Server, nil
}
