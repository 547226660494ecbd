package peerwait

import (
	"context"
	"net"
	"os"
	"path/filepath"
	"sync/atomic"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	"golang.org/x/net/dns/dnsmessage"
	corev1 "k8s.io/api/core/v1"
)

func fileWith(content string) string {
	path := filepath.Join(GinkgoT().TempDir(), "file")
	Expect(os.WriteFile(path, []byte(content), 0o600)).To(Succeed())
	return path
}

var _ = Describe("Waiting", func() {
	var w waiter
	var published atomic.Bool
	var listener *net.TCPListener
	var out *gbytes.Buffer
	BeforeEach(func() {
		var err error
		listener, err = net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
		Expect(err).NotTo(HaveOccurred())
		DeferCleanup(func() { _ = listener.Close() })
		published.Store(false)
		out = gbytes.NewBuffer()
		w = waiter{
			out: out, portGrace: time.Hour,
			peers: Peers{HostFile: fileWith("early slots=1\nlate:2\n\n"), Ports: []int32{int32(listener.Addr().(*net.TCPAddr).Port)}},
			resolves: func(_ context.Context, host string) (string, bool) {
				return "127.0.0.1", host == "early" || published.Load()
			},
		}
	})

	It("ends once every host resolves and answers", func(ctx context.Context) {
		ended := make(chan error, 1)
		go func() { ended <- w.wait(ctx, time.Hour) }()
		Eventually(out, time.Minute).Should(gbytes.Say("Waiting for 1 peers, such as late"))
		published.Store(true)
		Eventually(ended, time.Minute).Should(Receive(BeNil()))
		Expect(out).To(gbytes.Say("All peers are there"))
	})

	It("gives a port that was guessed a grace period, and one that is known none", func(ctx context.Context) {
		published.Store(true)
		Expect(listener.Close()).To(Succeed())
		w.portGrace = 0
		Expect(w.wait(ctx, time.Hour)).To(Succeed())
		w.peers = Peers{Names: []string{"early:" + listener.Addr().String()[len("127.0.0.1:"):]}}
		Expect(w.wait(ctx, 300*time.Millisecond)).To(Succeed())
		Expect(out).To(gbytes.Say("Starting without 1 peers"))
	})

	It("names a host file that it can't read", func(ctx context.Context) {
		w.peers.HostFile += ".missing"
		Expect(w.wait(ctx, time.Hour)).To(MatchError(os.ErrNotExist))
	})
})

var _ = It("asks for no address while the server denies the name, so that no miss is cached", func(ctx context.Context) {
	server, err := net.ListenPacket("udp", "127.0.0.1:0")
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(server.Close)
	var exists atomic.Bool
	go func() {
		packet := make([]byte, 512)
		for {
			length, from, err := server.ReadFrom(packet)
			var message dnsmessage.Message
			if err != nil || message.Unpack(packet[:length]) != nil {
				return
			}
			if message.Response = true; !exists.Load() && message.Questions[0].Type >= firstPrivateType {
				message.RCode = dnsmessage.RCodeNameError
			}
			reply, _ := message.Pack()
			_, _ = server.WriteTo(reply, from)
		}
	}()
	var lookedUp []string
	r := newResolver(fileWith("search a.svc.example.org svc.example.org example.org\n"))
	r.server = server.LocalAddr().String()
	r.lookup = func(_ context.Context, host string) ([]string, error) {
		lookedUp = append(lookedUp, host)
		return []string{"127.0.0.1"}, nil
	}
	_, found := r.resolve(ctx, "w.job.a.svc")
	Expect(found).To(BeFalse())
	exists.Store(true)
	_, found = r.resolve(ctx, "w.job.a.svc")
	Expect(found).To(BeTrue())
	Expect(lookedUp).To(ConsistOf("w.job.a.svc.example.org."))
})

var _ = It("doesn't ask for a non-root user in a pod that names root", func() {
	pod := &corev1.PodSpec{SecurityContext: &corev1.PodSecurityContext{RunAsUser: new(int64(0))}}
	Settings{}.Inject(pod, "wait", &corev1.Container{}, Peers{})
	Expect(pod.InitContainers[0].SecurityContext.RunAsNonRoot).To(BeNil())
})
