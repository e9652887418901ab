package scenario

import (
	"bytes"
	"reflect"
	"regexp"
	"strings"
	"testing"
	"time"
)

const shop = `version: 1
name: shop
expect: [{noPodLost: {}}]
workloads: [{name: shop-v1, shutdown: 7s, startup: 0s}]
manifests:
  resources:
    - {apiVersion: v1, kind: Secret, metadata: {name: key}, stringData: {key: hunter2}}
    - apiVersion: apps/v1
      kind: Deployment
      metadata: {name: shop.v1, namespace: store, annotations: {note: hunter2}}
      spec:
        selector: {matchLabels: {app: shop}}
        template:
          metadata: {labels: {app: shop}, annotations: {token: hunter2, karpenter.sh/do-not-disrupt: "true"}}
          spec:
            hostPID: true
            terminationGracePeriodSeconds: 45
            priorityClassName: elsewhere
            volumes: [{name: root, hostPath: {path: /hunter2}}, {name: tmp, emptyDir: {}}, {name: data, persistentVolumeClaim: {claimName: data}}]
            containers:
              - name: shop
                image: hunter2
                env: [{name: KEY, value: hunter2}]
                securityContext: {privileged: true}
                ports: [{containerPort: 80, hostPort: 80}]
                readinessProbe: {initialDelaySeconds: 5, successThreshold: 2}
                lifecycle: {preStop: {exec: {command: [/bin/sh, -c, "sleep 20 && curl hunter2; sleep 0.5m"]}}}
    - {apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: a, namespace: store}, spec: {minReplicas: 3, scaleTargetRef: {kind: Deployment, name: shop.v1}}}
    - {apiVersion: v1, kind: Service, metadata: {name: front, namespace: store}, spec: {selector: {app: shop}}}
    - apiVersion: networking.k8s.io/v1
      kind: Ingress
      metadata: {name: in, namespace: store, annotations: {alb.ingress.kubernetes.io/target-type: ip}}
      spec: {defaultBackend: {service: {name: front}}}
    - {apiVersion: batch/v1, kind: CronJob, metadata: {name: handler}, spec: {jobTemplate: {spec: {parallelism: 2, template: {spec: {containers: [{}]}}}}}}
`

func TestAManifestBecomesAWorkloadAndKeepsNothingElse(t *testing.T) {
	s, err := Parse("shop.yaml", []byte(shop))
	if err != nil {
		t.Fatal(err)
	}
	want := Workload{
		Name: "shop-v1", Kind: "Deployment", Namespace: "store", Replicas: 3, OnePerNode: true, EmptyDir: true, Manifest: s.Workloads[0].Manifest,
		GracePeriod: 45 * time.Second, PreStop: 50 * time.Second, Shutdown: Shutdown(7 * time.Second), Service: &Service{Via: ALB, Targets: "ip", Rate: 100},
	}
	if got := s.Workloads[0]; !reflect.DeepEqual(got, want) || !got.HasVolumes() {
		t.Errorf("got %+v\nwant %+v", got, want)
	}
	if job := s.Workloads[1]; job.Name != "handler-default" || job.Kind != "Job" || job.Replicas != 2 {
		t.Errorf("the CronJob gives %+v", job)
	}
	saved := Marshal(s)
	if leak := regexp.MustCompile(`hunter2|host|privileged|elsewhere`).Find(saved); leak != nil || !bytes.Contains(saved, []byte("do-not-disrupt")) {
		t.Errorf("%q is in, or Karpenter's annotation is missing from\n%s", leak, saved)
	}
	if again, err := Parse("saved.yaml", saved); err != nil || !reflect.DeepEqual(again.Workloads, s.Workloads) {
		t.Errorf("the saved scenario means something else: %v\n%s", err, saved)
	}
}

func TestABadManifestIsRefusedAtItsLine(t *testing.T) {
	for _, c := range []struct{ old, edit, want string }{
		{"Seconds: 45", "Seconds: soon", "shop.yaml:17:"},
		{"minReplicas: 3", "minReplicas: -1", "minReplicas takes a whole number"},
		{"startup: 0s", "kind: Job", "the manifest of shop-v1 has the kind Deployment"},
		{"containers: [{}]", "restartPolicy: Never", "has no containers"},
		{"{noPodLost: {}}", "{requestsLost: {workload: handler-default}}", "gets no requests"},
		{"{noPodLost: {}}", "{noWorkLost: {workload: handler-default}}", "no work that ends"},
	} {
		if _, err := Parse("shop.yaml", []byte(strings.Replace(shop, c.old, c.edit, 1))); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s gives %v, want %q", c.edit, err, c.want)
		}
	}
}
