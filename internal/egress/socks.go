package egress

import (
	"bufio"
	"encoding/binary"
	"errors"
	"io"
	"net/netip"
	"slices"
)

// The browser is spoken to in SOCKS5 wherever that will do. An HTTP proxy costs twice the CPU, reorders
// headers, and turns a dead port into a page that loads.

const (
	socksVersion = 5
	socksNoAuth  = 0
	socksConnect = 1

	socksIPv4, socksName, socksIPv6 = 1, 3, 4
	socksSucceeded, socksFailed     = 0, 1
)

var errNotSocks = errors.New("not a SOCKS5 CONNECT")

// readSocksRequest takes a client through the handshake, up to the reply.
func readSocksRequest(in *bufio.Reader, out io.Writer) (host string, port uint16, err error) {
	take := func(n int) []byte {
		field := make([]byte, n)
		if err == nil {
			_, err = io.ReadFull(in, field)
		}
		return field
	}
	if take(1)[0] != socksVersion || !slices.Contains(take(int(take(1)[0])), socksNoAuth) || err != nil {
		return "", 0, errNotSocks
	}
	_, err = out.Write([]byte{socksVersion, socksNoAuth})

	request := take(4)
	switch kind := request[3]; {
	case request[0] != socksVersion || request[1] != socksConnect:
		return "", 0, errNotSocks
	case kind == socksName:
		host = string(take(int(take(1)[0])))
	case kind == socksIPv4:
		host = netip.AddrFrom4([4]byte(take(4))).String()
	case kind == socksIPv6:
		host = netip.AddrFrom16([16]byte(take(16))).String()
	default:
		return "", 0, errNotSocks
	}
	port = binary.BigEndian.Uint16(take(2))
	return host, port, err
}

func socksReply(status byte) []byte {
	return []byte{socksVersion, status, 0, socksIPv4, 0, 0, 0, 0, 0, 0}
}
