package install

import (
	"bytes"
	"cmp"
	"io"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/drainlab/drainlab/internal/plumbing/utf8text"
)

// The code here finds what bears on the answer and was not read.

const (
	orExclude    = ", or leave it out with --exclude"
	passPlan     = "this is Terraform's own file; pass what this writes: terraform plan -out plan && terraform show -json plan > plan.json"
	passTemplate = "this is source code, whose values only the CDK can work out; run cdk synth, and pass cdk.out or a template in it"
	passRendered = "this is a template, which only its own tool can fill; pass what that renders, as in helm template CHART | drainlab check -"
	passBuilt    = "pass what it renders, as in kustomize build FOLDER | drainlab check -"
	passInstead  = "pass the handler's Helm values, its manifests or the file that installs it, or else Karpenter's pools or your node groups"
)

// sources says what to pass in place of a file that only its own tool can read.
var sources = map[string]string{
	".tf": passPlan, ".tfvars": passPlan, ".hcl": passPlan, ".tfplan": passPlan, ".tfstate": passPlan, ".tofu": passPlan,
	".ts": passTemplate, ".js": passTemplate, ".py": passTemplate, ".java": passTemplate, ".go": passTemplate, ".cs": passTemplate,
}

func sourceExtension(name string) string {
	return strings.ToLower(filepath.Ext(strings.TrimSuffix(name, ".json")))
}

var (
	// bearing matches the name of the handler or of Karpenter.
	bearing      = regexp.MustCompile(`(?i)termination.?handler|karpenter`)
	namesHandler = regexp.MustCompile(`(?i)termination.?handler|node.?term|(^|[^a-z])nth([^a-z]|$)`)
	// noise matches comments, and the handler's tag, which proves no install.
	noise = regexp.MustCompile(`(?m)^\s*(#|//).*|termination-handler/\w+`)
	// installs matches text that installs a program, once that is known to be named in it.
	installs = regexp.MustCompile(`kind["']?\s*[:=]\s*["']?(Application|ApplicationSet|HelmRelease|HelmChart|DaemonSet|Deployment)\b|\b(chart|releases)["']?\s*[:=]`)
	// describes matches the kinds of object, and the settings, that say what the nodes are and who drains them.
	describes   = regexp.MustCompile(`karpenter\.sh/v1|eksctl\.io/v1|kops\.k8s\.io/v1|interruptionQueue|enable(Sqs|Spot|Rebalance|Scheduled)\w+Draining`)
	commands    = regexp.MustCompile(`(helm3? +(upgrade|install)|kubectl +(apply|create))\b(.|\\\n)*termination-handler`)
	inTerraform = regexp.MustCompile(`(?i)termination.handler|karpenter|"aws_eks_node_group"|managed_node_groups\s*=|worker_groups\w*\s*=`)
	inCDK       = regexp.MustCompile(`(?i)termination.?handler|karpenter|nodegroup|AutoScalingGroupCapacity`)
	templateEnd = regexp.MustCompile(`\.(gotmpl|tpl|tmpl|tftpl|template|j2|jinja2?|jsonnet|libsonnet|cue|erb|envsubst)$`)
	scriptEnd   = regexp.MustCompile(`(\.(sh|bash|mk|ps1|ya?ml)|Makefile|[Jj]ustfile|Jenkinsfile)$`)
)

// decoded gives the text, or nothing if there is none to be had.
func (f *file) decoded() []byte {
	raw, _ := f.text()
	text, _ := io.ReadAll(utf8text.NewReader(bytes.NewReader(raw)))
	return text
}

func containsAny(text []byte, words ...string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return bytes.Contains(text, []byte(word)) })
}

// telling gives the text less its comments, or nothing if a quick look shows that it cannot matter.
func (f *file) telling() []byte {
	text := f.decoded()
	if !containsAny(text, "ermination", "arpenter", "Draining", "eksctl", "kops", "_group", "odegroup", "odeGroup", "GroupCapacity", "interruptionQueue") {
		return nil
	}
	return noise.ReplaceAllFunc(text, func(match []byte) []byte { return bytes.Repeat([]byte("\n"), bytes.Count(match, []byte("\n"))) })
}

// bearsOnAnswer reports that the file seems to install the handler or Karpenter, or to describe nodes.
func (f *file) bearsOnAnswer() bool { return f.bearingLine() > 0 }

func (f *file) bearingLine() int {
	text := f.telling()
	if line := lineOf(describes, text); line > 0 || !installs.Match(text) {
		return line
	}
	return lineOf(installed, text)
}

// installed matches the handler's name, or Karpenter's chart or image. Many a pod names Karpenter's labels.
var installed = regexp.MustCompile(`(?i)termination[-_]?handler|karpenter/(controller|karpenter)|chart["']?\s*[:=]\s*["']?(\S*/)?karpenter\b`)

func lineOf(pattern *regexp.Regexp, text []byte) int {
	if at := pattern.FindIndex(text); at != nil {
		return 1 + bytes.Count(text[:at[0]], []byte("\n"))
	}
	return 0
}

// above finds the nearest folder above a file that holds one of these names, or gives nothing.
func above(path string, names ...string) string {
	for ; absolute(path) != absolute(filepath.Join(path, "..")); path = filepath.Join(path, "..") {
		if folder := filepath.Join(path, ".."); slices.ContainsFunc(names, func(name string) bool { return isFile(filepath.Join(folder, name)) }) {
			return folder
		}
	}
	return ""
}

// isTemplate reports that Helm would fill the file in, even if it parses as it is.
func isTemplate(f *file) bool {
	return strings.Contains("/"+filepath.ToSlash(f.Name), "/templates/") && bytes.Contains(f.decoded(), []byte("{{")) && above(f.Name, chartFile) != ""
}

// account says of each file that was found in a folder, and not read, why not. It refuses those that bear on the answer.
func (repo *repository) account() {
	for _, u := range repo.units {
		repo.problems = append(repo.problems, u.problems...)
		for _, doc := range u.docs {
			if isUnknownGroup(doc) {
				repo.problem(placeOf(doc), "drainlab cannot read the nodes that this %s describes; pass the handler's files alone, or describe the nodes in an eksctl file%s",
					text(doc, "kind"), orExclude)
			}
		}
	}
	told := map[[2]string]bool{}
	for _, f := range repo.walked {
		if f.ReadAs != "" || f.taken {
			continue
		}
		why, line, advice := repo.whyUnread(f)
		// One file of a program stands for its folder.
		if key := [2]string{filepath.Dir(f.Name), advice}; line > 0 && sources[sourceExtension(f.Name)] != "" {
			if told[key] {
				continue
			}
			told[key] = true
		}
		if strings.Contains(f.Name, "helmfile") && advice == passRendered {
			advice = strings.Replace(advice, "helm template CHART", "helmfile template", 1)
		}
		if f.PassedOver = cmp.Or(f.PassedOver, why); line > 0 {
			repo.problem(Place{File: f.Name, Line: line}, "%s%s", advice, orExclude)
		}
	}
}

// whyUnread gives a line, and advice, if the file bears on the answer.
func (repo *repository) whyUnread(f *file) (why string, line int, advice string) {
	switch advice := sources[sourceExtension(f.Name)]; {
	case advice == passPlan && repo.hasPlan, advice == passTemplate && repo.hasStack:
		return "it is source code, and what it makes was read", 0, ""
	case advice == passPlan:
		return "it is Terraform's source", lineOf(inTerraform, f.telling()), advice
	case advice != "" && above(f.Name, "cdk.json", "Pulumi.yaml") != "":
		return "it is source code", lineOf(inCDK, f.telling()), advice
	case templateEnd.MatchString(f.Name) && repo.hasPlan:
		return "it is a template", 0, ""
	case templateEnd.MatchString(f.Name), f.isData() && isTemplate(f):
		if chart := above(f.Name, chartFile); chart != "" && repo.vendored[absolute(chart)] {
			repo.readAs(f.Name, "part of a copied chart")
			return "", 0, ""
		}
		return "it is a template", f.bearingLine(), passRendered
	}
	if scriptEnd.MatchString(f.Name) {
		if line := lineOf(commands, f.telling()); line > 0 {
			return "", line, "this command installs the handler; pass its files and --set flags by themselves"
		}
	}
	if !f.mayHoldObjects() {
		return "it is no manifest, chart or plan", 0, ""
	}
	if _, err := f.parse(); err != nil && bytes.Contains(f.decoded(), []byte("{{")) {
		return "it is a template", f.bearingLine(), passRendered
	} else if err != nil {
		if problems := unquoted(err); f.bearsOnAnswer() || namesHandler.MatchString(f.Name) {
			return "", problems[0].Line, problems[0].Message + "; mend it"
		}
		return "it is not valid YAML", 0, ""
	}
	if parsed, _ := f.parse(); f.PassedOver == "" && isHandlerValues(parsed) && !repo.vendored[absolute(above(f.Name, chartFile))] {
		return "", 1, "these look like the handler's values, and no install uses them; name the file by itself to check it"
	}
	for _, doc := range f.docs() {
		if at := unreadInstall(doc); at != nil {
			return "", at.Line, "this is about an install of the handler, in a form that drainlab cannot read; pass its Helm values or its rendered manifests"
		}
	}
	return "", 0, ""
}

// unreadInstall finds the handler's chart where some tool names it, or a patch for its release that nothing applies.
func unreadInstall(doc *node) (at *node) {
	if (flux{}).recognises(doc) && namesHandler.MatchString(text(doc, "metadata", "name")) && get(doc, "spec", "chart", "spec", "chart") == nil {
		return doc
	}
	walk(doc, func(n *node) {
		for _, field := range n.Fields {
			named := strings.HasPrefix(Fold(field.Key.Text), "chart") || strings.HasSuffix(Fold(field.Key.Text), "chart")
			if name, _ := chartOf(cmp.Or(field.Value.Text, text(field.Value, "name"))); named && name == chartName {
				at = cmp.Or(at, field.Key)
			}
		}
	})
	return at
}

// isUnknownGroup knows the node groups of Cluster API, Crossplane, ACK, OpenShift and the like by their kinds.
func isUnknownGroup(doc *node) bool {
	kind := strings.ToLower(text(doc, "kind"))
	known := karpenter{}.recognises(doc) || kops{}.recognises(doc) || eksctl{}.recognises(doc)
	return !known && get(doc, "apiVersion") != nil && slices.Contains(strings.Fields(
		"nodegroup nodepool instancegroup autoscalinggroup awsmachinepool awsmanagedmachinepool awsmachinetemplate machineset machinedeployment"), kind)
}
