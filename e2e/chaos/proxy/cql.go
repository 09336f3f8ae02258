package proxy

import (
	"bufio"
	"io"
	"net"
	"net/http"
	"sync"
	"time"
)

// linger keeps a node's connection open after its caller has gone, for calls that are applied late.
const linger = 10 * time.Second

// ListenCQL passes version 4 of Cassandra's protocol from an address to a node.
// A statement is a Call whose Op is its verb and table, such as "INSERT cartq_log".
// identify names the caller on a new connection.
func (p *Proxy) ListenCQL(address, node string, identify func(net.Addr) string) error {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.cqlListeners = append(p.cqlListeners, listener)
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go func() {
				defer client.Close()
				if server, err := net.Dial("tcp", node); err == nil {
					p.relay(identify(client.RemoteAddr()), client, server)
				}
			}()
		}
	}()
	return nil
}

func (p *Proxy) relay(caller string, client, server net.Conn) {
	node := &nodeConnection{Conn: server, waiting: map[int16]chan frame{}, closed: make(chan struct{})}
	go node.read(client)
	defer time.AfterFunc(linger, func() { _ = server.Close() })
	for reader := bufio.NewReader(client); ; {
		request, err := readFrame(reader)
		if err != nil {
			return
		}
		go func() {
			call := Call{Caller: caller, Service: CQL, Op: p.statements.op(request), Body: request}
			reply := p.through(func(Call) Reply {
				answer := node.ask(request)
				if answer == nil {
					return Reply{}
				}
				p.statements.learn(request, answer)
				if answer.opcode() == opError {
					return Reply{Status: http.StatusInternalServerError, Body: answer}
				}
				return Reply{Status: http.StatusOK, Body: answer}
			})(call)
			if reply.Status == 0 {
				_ = client.Close()
			} else {
				_, _ = client.Write(frame(reply.Body).onStream(request.stream())) // the caller may be dead
			}
		}()
	}
}

// nodeConnection numbers its own streams, as a caller may use one again while a rule
// still holds the call that had it.
type nodeConnection struct {
	net.Conn
	closed chan struct{}

	mu      sync.Mutex // guards the fields below
	last    int16
	waiting map[int16]chan frame
}

// ask returns the node's answer, or nil if the connection ends first.
func (n *nodeConnection) ask(request frame) frame {
	answer := make(chan frame, 1)
	n.mu.Lock()
	for n.last = max(0, n.last+1); n.waiting[n.last] != nil; {
		n.last = max(0, n.last+1)
	}
	stream := n.last
	n.waiting[stream] = answer
	n.mu.Unlock()
	_, _ = n.Write(request.onStream(stream)) // read sees a failure too
	select {
	case f := <-answer:
		return f
	case <-n.closed:
		return nil
	}
}

// read hands out answers, and passes the node's events to the client.
func (n *nodeConnection) read(client io.WriteCloser) {
	defer close(n.closed)
	defer client.Close()
	for reader := bufio.NewReader(n); ; {
		f, err := readFrame(reader)
		if err != nil {
			return
		}
		n.mu.Lock()
		answer := n.waiting[f.stream()]
		delete(n.waiting, f.stream())
		n.mu.Unlock()
		if answer == nil {
			_, _ = client.Write(f) // the caller may be dead
		} else {
			answer <- f
		}
	}
}

// TimeOutAfterApplying applies a CQL write, and answers that it timed out.
func TimeOutAfterApplying(call Call, next Next) Reply {
	next(call)
	return TimeOut(call, next)
}

// TimeOutAndApplyLate answers that a CQL write timed out, and applies it later.
func TimeOutAndApplyLate(by time.Duration) Rule {
	return func(call Call, next Next) Reply {
		time.AfterFunc(by, func() { next(call) })
		return TimeOut(call, next)
	}
}

// TimeOut answers that a CQL write timed out, and never applies it.
func TimeOut(call Call, _ Next) Reply {
	return Reply{Status: http.StatusInternalServerError, Body: writeTimeout(call.Op)}
}
