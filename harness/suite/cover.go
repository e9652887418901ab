package suite

import (
	"bytes"
	"context"
	"maps"
	"path"
	"slices"
	"strings"

	"golang.org/x/tools/cover"

	"github.com/drainlab/drainlab/internal/nth/build"
	"github.com/drainlab/drainlab/reports"
)

// CoverageFile is the handler's statement coverage in an output folder, as go tool cover reads it.
const CoverageFile = "coverage.out"

// writeCoverage saves what all the lab's runs have counted, and sums it up in the report.
func (l *Lab) writeCoverage(ctx context.Context, out *Output, report *reports.Report) error {
	profile, err := build.Profile(ctx, l.counters)
	if err != nil {
		return err
	}
	files, err := cover.ParseProfilesFromReader(bytes.NewReader(profile))
	if err != nil {
		return err
	}
	byPackage := map[string]reports.Coverage{}
	for _, file := range files {
		_, name, inPkg := strings.Cut(path.Dir(file.FileName), "/pkg/")
		for _, block := range file.Blocks {
			if counted := byPackage[name]; inPkg {
				byPackage[name] = reports.Coverage{
					Package: "pkg/" + name, Statements: counted.Statements + block.NumStmt, Covered: counted.Covered + min(block.Count, 1)*block.NumStmt,
				}
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(byPackage)) {
		report.Coverage = append(report.Coverage, byPackage[name])
	}
	return out.WriteBytes(CoverageFile, profile)
}
