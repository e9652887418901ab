package scenario

import (
	"cmp"
	"slices"
	"strings"

	"github.com/drainlab/drainlab/internal/plumbing/yamlfile"
)

const balancerPrefix = "service.beta.kubernetes.io/aws-load-balancer-"

// service finds how requests reach pods with these labels. Of several ways, it takes the one that lags longest.
func (m *manifestReader) service(a *Application, doc, labels *yamlfile.Node) *Service {
	var ways []Service
	for _, service := range m.beside(doc, "Service") {
		selector := fieldsAt(service, "spec", "selector")
		misses := slices.ContainsFunc(selector, func(f yamlfile.Field) bool {
			return nodeAt(labels, f.Key.Text) == nil || textAt(labels, f.Key.Text) != f.Value.Text
		})
		if len(selector) > 0 && !misses {
			ways = append(ways, m.waysTo(service)...)
		}
	}
	if ways == nil {
		return nil
	}
	slowest := slices.MaxFunc(ways, func(a, b Service) int { return cmp.Compare(a.Lags(), b.Lags()) })
	if slices.ContainsFunc(ways, func(way Service) bool { return way != slowest && way.Via != InCluster }) {
		a.assume("of several load balancers, only the one that lags longest matters")
	}
	return &slowest
}

func (m *manifestReader) waysTo(service *yamlfile.Node) []Service {
	ways := []Service{Default[Service]()}
	annotation := func(doc *yamlfile.Node, key string) string { return textAt(doc, "metadata", "annotations", key) }
	add := func(via, targets string) {
		way := Default[Service]()
		way.Via = via
		switch {
		case targets == "ip":
		case textAt(service, "spec", "externalTrafficPolicy") == "Local":
			// Only nodes with a pod pass the health check, so each stands for its pod.
			way.Lag = HealthCheckLag
		default:
			way.Targets = InstanceTargets
		}
		ways = append(ways, way)
	}
	// Auto Mode's load balancers default to IP targets, and all others to instances.
	if textAt(service, "spec", "type") == "LoadBalancer" {
		implied := annotation(service, balancerPrefix+"type") == "nlb-ip" || textAt(service, "spec", "loadBalancerClass") == "eks.amazonaws.com/nlb"
		targets := annotation(service, balancerPrefix+"nlb-target-type")
		if targets == "" && implied {
			targets = "ip"
		}
		add(NLB, targets)
	}
	const targetType = "alb.ingress.kubernetes.io/target-type"
	for _, ingress := range m.beside(service, "Ingress") {
		class := cmp.Or(textAt(ingress, "spec", "ingressClassName"), annotation(ingress, "kubernetes.io/ingress.class"))
		isALB := strings.Contains(class, ALB) || slices.ContainsFunc(fieldsAt(ingress, "metadata", "annotations"), func(f yamlfile.Field) bool {
			return strings.HasPrefix(f.Key.Text, "alb.ingress.")
		})
		if isALB && slices.Contains(backendsOf(ingress), nameOf(service)) {
			add(ALB, cmp.Or(annotation(service, targetType), annotation(ingress, targetType)))
		}
	}
	for _, binding := range m.beside(service, "TargetGroupBinding") {
		if textAt(binding, "spec", "serviceRef", "name") == nameOf(service) {
			add(ALB, textAt(binding, "spec", "targetType"))
		}
	}
	return ways
}

func backendsOf(ingress *yamlfile.Node) (services []string) {
	backends := []*yamlfile.Node{nodeAt(ingress, "spec", "defaultBackend"), nodeAt(ingress, "spec", "backend")}
	for _, rule := range itemsAt(ingress, "spec", "rules") {
		for _, path := range itemsAt(rule, "http", "paths") {
			backends = append(backends, nodeAt(path, "backend"))
		}
	}
	for _, backend := range backends {
		services = append(services, cmp.Or(textAt(backend, "service", "name"), textAt(backend, "serviceName")))
	}
	return services
}
