package controllers_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	mlops "github.com/quintet-ml/quintet/seldon-operator/api/v1alpha1"
	"github.com/quintet-ml/quintet/shared/testenv"
)

var _ = Describe("taking over from upstream", func() {
	It("adopts its StatefulSet and Services in place, and takes its finalizers off", func() {
		s := newSpace()
		server := s.add("Server", "mlserver", "{serverConfig: mlserver}", "seldon.server.finalizer")
		s.add("Model", "iris", "{storageUri: /iris}", "seldon.model.finalizer", "example.com/other")
		s.add("Model", "stuck", "{storageUri: /iris}", "seldon.model.finalizer")
		s.add("Pipeline", "stuck", "{steps: [{name: iris}]}", "seldon.pipeline.finalizer")
		s.add("Experiment", "stuck", "{candidates: [{name: iris, weight: 1}]}", "seldon.experiment.finalizer")
		for _, kind := range []string{"Model", "Pipeline", "Experiment"} {
			s.remove(kind, "stuck")
		}
		Expect(env.Client.Status().Patch(ctx, s.object("Model", "iris"), client.RawPatch("application/merge-patch+json", []byte(`{"status": {"replicas": 1,
			"conditions": [{"type": "ModelReady", "status": "True", "message": "ModelAvailable", "lastTransitionTime": "2024-01-01T00:00:00Z"}]}}`)))).To(Succeed())

		owned := func(name, kind string) metav1.ObjectMeta {
			meta := s.meta(name)
			meta.OwnerReferences = []metav1.OwnerReference{{APIVersion: "mlops.seldon.io/v1alpha1", Kind: kind, Name: "mlserver", UID: server.GetUID(), Controller: new(true)}}
			return meta
		}
		labels := map[string]string{"seldon-server-name": "mlserver", "app.kubernetes.io/name": "seldon-server", "app": "theirs"}
		set := &appsv1.StatefulSet{}
		Expect(env.Scheme.Convert(testenv.ParseManifests(`
apiVersion: apps/v1
kind: StatefulSet
spec: {serviceName: theirs, podManagementPolicy: Parallel,
  template: {spec: {containers: [{name: agent, image: upstream}]}},
  volumeClaimTemplates: [{metadata: {name: mlserver-models}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]}`)[0], set, nil)).To(Succeed())
		set.ObjectMeta, set.Spec.Selector, set.Spec.Template.Labels = owned("mlserver", "Server"), &metav1.LabelSelector{MatchLabels: labels}, labels
		mesh := &corev1.Service{ObjectMeta: owned("seldon-mesh", "SeldonRuntime"), Spec: corev1.ServiceSpec{
			Type: corev1.ServiceTypeLoadBalancer, Selector: map[string]string{"app": "seldon-envoy"}, Ports: []corev1.ServicePort{{Name: "data", Port: 80}, {Name: "admin", Port: 9003}},
		}}
		replica := &corev1.Service{ObjectMeta: owned("mlserver-0", "Server"), Spec: corev1.ServiceSpec{
			ClusterIP: "None", Selector: map[string]string{appsv1.StatefulSetPodNameLabel: "mlserver-0"},
		}}
		agentConfig := &corev1.ConfigMap{ObjectMeta: s.meta("seldon-agent"), Data: map[string]string{"agent.json": "theirs"}}
		for _, object := range []client.Object{set, mesh, agentConfig, replica} {
			Expect(env.Client.Create(ctx, object)).To(Succeed())
		}

		s.start()
		Eventually(read[appsv1.StatefulSet](s, "mlserver")).Should(And(HaveField("UID", set.UID), haveImage(ContainSubstring("seldon-operator")), Not(haveImage("upstream"))))
		Eventually(read[corev1.Service](s, "seldon-mesh")).Should(And(
			HaveField("Spec.Selector", Equal(map[string]string{"app.kubernetes.io/name": "seldon-gateway"})),
			HaveField("Spec.Type", corev1.ServiceTypeLoadBalancer), HaveField("Spec.ClusterIP", mesh.Spec.ClusterIP),
			HaveField("Spec.Ports", ConsistOf(HaveField("NodePort", mesh.Spec.Ports[0].NodePort))), HaveField("OwnerReferences", ConsistOf(HaveField("Kind", "Server")))))
		Eventually(s.ready("Server", "mlserver")).Should(HavePrefix("False PodsNotReady"))
		Eventually(read[mlops.Server](s, "mlserver")).Should(HaveField("Finalizers", BeEmpty()))
		Eventually(read[mlops.Model](s, "iris")).Should(HaveField("Finalizers", ConsistOf("example.com/other")))
		Expect(s.ready("Model", "iris")()).To(HaveSuffix("ScheduleFailed"), "the old status doesn't stand")
		Expect(read[corev1.ConfigMap](s, "seldon-agent")()).To(HaveField("Data", agentConfig.Data))
		for _, kind := range []string{"Model", "Pipeline", "Experiment"} {
			Eventually(errorOf(s.ready(kind, "stuck"))).Should(notFound)
		}
	})
})
