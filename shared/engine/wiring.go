package engine

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Port returns the number of the container's port of that name, or fallback if it has none.
func Port(container *corev1.Container, name string, fallback int32) int32 {
	if container != nil {
		if i := slices.IndexFunc(container.Ports, func(p corev1.ContainerPort) bool { return p.Name == name }); i >= 0 {
			return container.Ports[i].ContainerPort
		}
	}
	return fallback
}

// EnsurePort adds a port to a container that has none of that name.
func EnsurePort(container *corev1.Container, name string, number int32) {
	if Port(container, name, -1) == -1 {
		container.Ports = append(container.Ports, corev1.ContainerPort{Name: name, ContainerPort: number})
	}
}

// HeadlessService builds a Service without a cluster IP that selects pods by the labels it carries.
func HeadlessService(labels map[string]string, ports ...corev1.ContainerPort) *corev1.Service {
	service := &corev1.Service{
		ObjectMeta: metav1.ObjectMeta{Labels: labels},
		Spec:       corev1.ServiceSpec{ClusterIP: corev1.ClusterIPNone, Selector: maps.Clone(labels)},
	}
	for _, port := range ports {
		if port.Protocol == "" {
			port.Protocol = corev1.ProtocolTCP
		}
		// A container may list a port twice or leave it unnamed; a Service with several may not.
		if port.Name == "" {
			port.Name = fmt.Sprintf("%s-%d", strings.ToLower(string(port.Protocol)), port.ContainerPort)
		}
		listed := slices.IndexFunc(service.Spec.Ports, func(p corev1.ServicePort) bool { return p.Port == port.ContainerPort && p.Protocol == port.Protocol })
		if listed < 0 {
			service.Spec.Ports = append(service.Spec.Ports, corev1.ServicePort{Name: port.Name, Port: port.ContainerPort, Protocol: port.Protocol})
		}
	}
	return service
}
