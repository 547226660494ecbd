package enginetest

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"golang.org/x/sync/errgroup"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quintet-ml/quintet/shared/conditions"
	"github.com/quintet-ml/quintet/shared/jobapi"
	"github.com/quintet-ml/quintet/shared/testenv"
)

const randomHistories, historySteps = 6, 10

func (s Subject) faults() {
	It("ends as a clean run does after a crash at any write, applied or not", func() {
		clean, writes := s.crashAt(0, false)
		Expect(clean).To(And(HaveField("Restarts", 1), HaveField("Pods", HaveLen(1)), HaveField("FirstFailure", Worker1)))
		AddReportEntry("crash points", 2*writes)
		sideBySide(2*writes, func(i int) {
			crashed, _ := s.crashAt(1+i/2, i%2 == 1)
			Expect(crashed).To(Equal(clean), "after a crash at write %d, applied: %v", 1+i/2, i%2 == 1)
		})
	})

	It("repeats no write while its caches lag", func() {
		r, traffic := s.Prepare(), &testenv.Traffic{}
		for _, resource := range []string{"pods", "services", "jobs", strings.ToLower(r.job.GetKind()) + "s"} {
			traffic.LagWatch(resource, 300*time.Millisecond)
		}
		r.Apply(s.Policy("failurePolicy", "{}"))
		r.startOperatorWith(traffic)
		r.RunAll()
		r.Replacement(r.ChangePod(Worker1, testenv.PodExits(137)))
		r.Settle()
		created := 4
		if s.LeaderIsBatch {
			created--
		}
		Expect(countWrites(traffic, "POST", "/pods")).To(Equal(created))
		Expect(countWrites(traffic, "DELETE", Worker1)).To(Equal(1))
		Expect(r.Status().Restarts).To(BeEquivalentTo(1))
	})

	It("loses nothing to an API server that answers 429", func() {
		r := s.Start(s.Policy("failurePolicy", "{}"))
		r.RunAll()
		r.manager.Traffic.Throttle(4)
		r.Replacement(r.ChangePod(Worker1, testenv.PodExits(137)))
		r.manager.Traffic.Throttle(4)
		r.Change(s.Role("Worker", "replicas", "4"))
		Eventually(r.workers).Should(HaveLen(4))
		Expect(r.Status().Restarts).To(BeEquivalentTo(1))
		Expect(r.Events()).NotTo(ContainElement(HavePrefix("Failed")))
	})

	It("takes over a running job as upstream left it, and replaces nothing", func() {
		r := s.Start()
		r.RunAll()
		r.Settle()
		r.StopOperator()
		before, started := map[types.UID]bool{}, r.Status().StartTime
		r.forEachChild(func(child client.Object) {
			before[child.GetUID()] = true
			if app := child.GetLabels()["app"]; app != "" {
				child.SetLabels(map[string]string{"app": app})
				Expect(r.env.Client.Update(r.ctx, child)).To(Succeed())
			}
		})
		r.ChangeStatus(Edit{"status.ledger", "null"}, Edit{"status.restarts", "null"}, Edit{"status.serviceMode", "null"})
		r.StartOperator()
		r.Succeed()
		after := map[types.UID]bool{}
		r.forEachChild(func(child client.Object) { after[child.GetUID()] = true })
		Expect(after).To(Equal(before))
		Expect(countWrites(r.manager.Traffic, "POST", "") + countWrites(r.manager.Traffic, "DELETE", "")).To(BeZero())
		Expect(r.Status().StartTime).To(Equal(started))
	})

	It("dates and cleans up a job that upstream failed without a completionTime", func() {
		r := s.Start(s.Policy("cleanPodPolicy", "All"))
		r.RunAll()
		r.StopOperator()
		r.ChangeStatus(Edit{"status", `{conditions: [{type: Failed, status: "True", reason: Evicted, lastTransitionTime: "2026-01-02T03:04:05Z"}]}`})
		r.StartOperator()
		Eventually(r.workers).Should(BeEmpty())
		Expect(r.Status().CompletionTime.UTC().Format(time.RFC3339)).To(Equal("2026-01-02T03:04:05Z"))
	})

	It("keeps its promises through seeded random histories", func() {
		sideBySide(randomHistories, func(seed int) { s.playHistory(uint64(seed)) })
	})
}

// sideBySide overlaps runs, which spend most of their time waiting.
func sideBySide(count int, run func(i int)) {
	var group errgroup.Group
	group.SetLimit(12)
	for i := range count {
		group.Go(func() error {
			defer GinkgoRecover()
			run(i)
			return nil
		})
	}
	Expect(group.Wait()).To(Succeed())
}

type outcome struct {
	Conditions            map[string]string
	Restarts, Attempt     int
	FirstFailure          string
	Pods, Services, Batch []string
}

// crashAt runs a job through a group restart to its clean-up. A fresh operator follows the crashed one.
func (s Subject) crashAt(write int, applied bool) (outcome, int) {
	r, traffic := s.Prepare(), &testenv.Traffic{}
	traffic.CrashAtWrite(write, applied)
	r.Apply(s.Policy("failurePolicy", "{restartScope: Group}"), s.Policy("cleanPodPolicy", "Running"))
	r.startOperatorWith(traffic)
	ended, supervised := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(supervised)
		defer GinkgoRecover()
		for !traffic.Crashed() {
			select {
			case <-ended:
				return
			case <-r.ctx.Done():
				return
			case <-time.After(20 * time.Millisecond):
			}
		}
		r.StopOperator()
		r.StartOperator()
	}()

	r.RunAll()
	r.ChangePod(Worker1, testenv.PodExits(137))
	r.awaitOldPodsGone()
	r.RunAll()
	r.Succeed()
	Eventually(r.workers).Should(BeEmpty(), func() string {
		return fmt.Sprintf("crash at write %d, applied: %v, after %v; then %v", write, applied, traffic.Writes(), r.manager.Traffic.Writes())
	})
	Eventually(func() []string { return r.Names(&corev1.ServiceList{}) }).Should(HaveLen(1))
	close(ended)
	<-supervised
	r.StopOperator()

	status := r.Status()
	result := outcome{
		Conditions: map[string]string{}, Restarts: int(status.Restarts), Attempt: int(status.Attempt), FirstFailure: status.FirstFailure.Pod,
		Services: r.Names(&corev1.ServiceList{}), Batch: r.Names(&batchv1.JobList{}),
	}
	for _, condition := range status.Conditions {
		result.Conditions[condition.Type] = string(condition.Status) + " " + condition.Reason
	}
	for _, pod := range r.Names(&corev1.PodList{}) {
		result.Pods = append(result.Pods, "attempt "+r.Pod(pod).Labels[jobapi.AttemptLabel])
	}
	return result, len(traffic.Writes())
}

// playHistory mixes edits, failures and operator restarts. After each the job must be whole again, with
// exactly the failures counted that were the program's.
func (s Subject) playHistory(seed uint64) {
	random := rand.New(rand.NewPCG(seed, seed))
	scope := []string{"Pod", "Group"}[seed%2]
	r := s.Start(s.Policy("failurePolicy", "{restartScope: "+scope+"}"), s.Policy("backoffLimit", "100"))
	workers, counted, incidents := 2, int32(0), 0
	story := fmt.Sprintf("seed %d:", seed)
	for range historySteps {
		r.makeWhole(workers, story)
		Expect(r.Status().Restarts).To(Equal(counted), story)
		victim, attempt := r.Pod("job-worker-"+strconv.Itoa(random.IntN(workers))), r.Status().Attempt
		operatorIsDown, step := random.IntN(3) == 0, random.IntN(5)
		// Each incident doubles the delay of the next.
		if step < 2 && incidents == 3 {
			step = 2 + random.IntN(3)
		}
		story += fmt.Sprintf(" step %d on %s (operator down: %v);", step, victim.Name, operatorIsDown)
		if operatorIsDown {
			r.StopOperator()
		}
		switch step {
		case 0:
			r.ChangePod(victim.Name, testenv.PodExits(137))
			counted++
			incidents++
		case 1:
			r.Delete(victim)
			incidents++
		case 2:
			workers = 1 + random.IntN(4)
			r.Change(s.Role("Worker", "replicas", strconv.Itoa(workers)))
		case 3:
			r.Change(s.Policy("suspend", "true"))
		case 4:
			r.Change(s.Role("Worker", "template.metadata.labels", fmt.Sprintf("{edit: e%d}", random.IntN(100))))
		}
		if operatorIsDown {
			r.StartOperator()
		}
		if step < 2 || step == 3 {
			Eventually(r.Status).Should(HaveField("Attempt", attempt+1), story)
			r.Change(s.Policy("suspend", "false"))
			r.awaitOldPodsGone()
		}
	}
	r.makeWhole(workers, story)
	r.Succeed()
	Expect(r.Status().Restarts).To(Equal(counted), story)
	r.Settle()
}

func (r *Run) makeWhole(workers int, story string) {
	GinkgoHelper()
	r.ChangePod(r.LeaderPod(), testenv.PodRuns)
	wanted := map[string]bool{}
	for i := range workers {
		wanted[r.ChangePod("job-worker-"+strconv.Itoa(i), testenv.PodRuns).Name] = true
	}
	Eventually(r.workers).Should(ConsistOf(slices.Collect(maps.Keys(wanted))), story)
	Eventually(r.Status).Should(And(
		HaveField("ReplicaStatuses", HaveKeyWithValue("Worker", HaveField("Active", BeEquivalentTo(workers)))),
		HaveField("Ledger.Roles", HaveKeyWithValue("Worker", HaveField("Leaving", ""))),
	), story)
	r.Await(conditions.Running)
}

func (r *Run) forEachChild(visit func(client.Object)) {
	GinkgoHelper()
	for _, list := range []client.ObjectList{&batchv1.JobList{}, &corev1.PodList{}, &corev1.ServiceList{}, &corev1.ConfigMapList{}, &corev1.SecretList{}} {
		r.Names(list)
		Expect(meta.EachListItem(list, func(item runtime.Object) error {
			visit(item.(client.Object))
			return nil
		})).To(Succeed())
	}
}

func countWrites(traffic *testenv.Traffic, method, pathSuffix string) int {
	return len(slices.DeleteFunc(traffic.Writes(), func(write string) bool {
		return !strings.HasPrefix(write, method) || !strings.HasSuffix(write, pathSuffix)
	}))
}
