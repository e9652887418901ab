package install

import (
	"maps"
	"slices"
	"strings"

	"github.com/drainlab/drainlab/harness/scenario"
	"github.com/drainlab/drainlab/internal/nth"
	"github.com/drainlab/drainlab/internal/plumbing/suggest"
)

// class says what may be done with a value. A variable or a flag has the class of the Helm value that
// it is named like.
type class int

const (
	// foreign keys are in no release of the chart, so they may hold anything.
	foreign class = iota
	// private text is never kept.
	private
	// plain text is kept, and gives way to the chart's default if it is a placeholder.
	plain
	// decisive text is kept, and decides what is drained, so it cannot be a placeholder.
	decisive
)

// switches are decisive too.
var switches = func() (names string) {
	for _, notice := range nth.Notices {
		names += notice.Value + " "
	}
	return names
}()

var classNames = map[class]string{
	decisive: switches + `enableSqsTerminationDraining enableRebalanceMonitoring
		checkTagBeforeDraining checkASGTagBeforeDraining managedTag managedAsgTag useProviderId
		dryRun cordonOnly taintNode taintEffect enableOutOfServiceTaint deleteLocalData ignoreDaemonSets
		podTerminationGracePeriod nodeTerminationGracePeriod gracePeriod heartbeatInterval heartbeatUntil
		replicas rbac targetNodeOs nodeSelectorTermsOs nodeSelectorTermsArch topologySpreadConstraints
		nodeSelector daemonsetNodeSelector linuxNodeSelector affinity daemonsetAffinity linuxAffinity
		tolerations daemonsetTolerations linuxTolerations`,
	plain: `nameOverride fullnameOverride serviceAccount customLabels podLabels linuxPodLabels windowsPodLabels
		podSecurityContext securityContext terminationGracePeriodSeconds resources strategy updateStrategy
		linuxUpdateStrategy windowsUpdateStrategy podDisruptionBudget priorityClassName daemonsetPriorityClassName
		windowsNodeSelector windowsAffinity windowsTolerations useHostNetwork dnsPolicy linuxDnsPolicy windowsDnsPolicy
		probes enableProbesServer probesServerPort probesServerEndpoint enablePrometheusServer prometheusServerPort
		serviceMonitor podMonitor logLevel logFormatVersion jsonLogging emitKubernetesEvents excludeFromLoadBalancers
		workers metadataTries completeLifecycleActionDelaySeconds deleteSqsMsgIfNodeNotFound sqsMsgVisibilityTimeoutSec
		assumeAsgTagPropagation useAPIServerCache kubeApiQps kubeApiBurst procUptimeFile uptimeFromFile
		webhookURLSecretName webhookTemplateConfigMapName webhookTemplateConfigMapKey webhookTemplateFile
		nodeName podName namespace podNamespace extraEnv`,
	private: `image podAnnotations linuxPodAnnotations windowsPodAnnotations dnsConfig kubernetesEventsExtraAnnotations
		webhookURL webhookHeaders webhookProxy webhookTemplate queueURL awsRegion awsEndpoint awsAccessKeyID
		awsSecretAccessKey instanceMetadataURL`,
}

var classes = func() map[string]class {
	byName := map[string]class{}
	for c, names := range classNames {
		for name := range strings.FieldsSeq(names) {
			byName[Fold(name)] = c
		}
	}
	return byName
}()

var separators = strings.NewReplacer("_", "", "-", "")

// Fold gives one spelling for cordonOnly, CORDON_ONLY and --cordon-only.
func Fold(name string) string { return separators.Replace(strings.ToLower(name)) }

// classOf goes by the first part of a key with dots in it.
func classOf(key string) class {
	first, _, _ := strings.Cut(key, ".")
	return classes[Fold(first)]
}

func isChartKey(key string) bool { return classOf(key) != foreign }

// distinctive matches the beginnings of keys that no other chart is likely to have.
var distinctive = []string{
	"enableSqs", "enableSpot", "enableASG", "enableScheduled", "enableRebalance", "checkTag", "checkASG", "managedTag", "managedAsg",
	"cordonOnly", "taintNode", "queueURL", "podTerminationGrace", "nodeTerminationGrace", "emitKubernetesEvents", "daemonset",
}

func isDistinctive(key string) bool {
	return isChartKey(key) && slices.ContainsFunc(distinctive, func(start string) bool { return strings.HasPrefix(key, start) })
}

// wrapsChartValues reports that a key is not the chart's, yet plainly holds values for the chart.
func wrapsChartValues(key string, value any) bool {
	object, _ := value.(scenario.Object)
	keys := slices.Collect(maps.Keys(object))
	named := key == "nth" || strings.Contains(Fold(key), "terminationhandler")
	return !isChartKey(key) && (slices.ContainsFunc(keys, isDistinctive) || named && slices.ContainsFunc(keys, isChartKey))
}

// mayBeChartValues is false for a document that has nothing to do with the handler.
func mayBeChartValues(value any) bool {
	object, _ := value.(scenario.Object)
	known := strings.Fields(classNames[decisive])
	for key, inner := range object {
		if isChartKey(key) || key == chartName || wrapsChartValues(key, inner) || isDistinctive(suggest.Closest(key, known)) {
			return true
		}
	}
	return false
}
