package handler

import (
	"strings"

	"golang.org/x/mod/semver"
	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chart/loader"
)

func loadChart(path string) (*chart.Chart, error) {
	loaded, err := loader.Load(path)
	if err != nil {
		return nil, badInput("chart %s: %w", path, err)
	}
	if !semver.IsValid(appVersion(loaded)) {
		return nil, badInput("chart %s: its appVersion is %q, and must be the handler's release, such as 1.25.6",
			path, loaded.AppVersion())
	}
	return loaded, nil
}

func appVersion(c *chart.Chart) string {
	return "v" + strings.TrimPrefix(c.AppVersion(), "v")
}
