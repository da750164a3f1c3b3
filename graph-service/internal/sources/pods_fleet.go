package sources

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/asset-registry/asset-registry/contracts"
)

// podStates are a container's states. Of replicas that differ, the last here is claimed.
var podStates = []string{"terminated", "waiting", "running"}

// podServiceNames are the names a container's service may go by, best first:
// the OpenTelemetry annotation, then podServiceLabels.
type podServiceNames [5]string

var podServiceLabels = []string{"backstage.io/kubernetes-id", "app.kubernetes.io/name", "app", "k8s-app"}

func (s *podServiceNames) readLabel(label string, w *jsonWalker) {
	if i := slices.Index(podServiceLabels, label); i >= 0 {
		s[i+1] = w.scalar()
	}
}

func (s *podServiceNames) best() string { return cmp.Or(s[:]...) }

// A podInstance is one container of one pod. Docker's have no namespace or workload.
type podInstance struct {
	namespace, workload, container string
	id, node, service, state       string
	image                          podImageNames
}

// A podGroup is the replicas that make one container asset.
type podGroup struct {
	namespace, workload, container, state string
	ids, nodes, services                  map[string]bool
	images                                map[podImageNames]bool
}

// A podFleet gathers containers, from pods or from Docker, and claims them in
// sorted order, so that the order of the document changes nothing.
type podFleet struct {
	out                *claims
	scope, environment string
	containers         map[string]*podGroup // by key
}

func newPodFleet(opts Options, out *claims) (*podFleet, error) {
	if strings.TrimSpace(opts.Scope) == "" {
		return nil, refuse("scope", "is required for containers: name the cluster or host, such as prod-eu, so that two of them do not collide")
	}
	scope, err := contracts.ParseTenant(opts.Scope)
	if err != nil {
		return nil, refuse("scope", "%v", err)
	}
	environment := strings.TrimSpace(opts.Environment)
	if err := contracts.CheckAttribute("environment", environment); err != nil {
		return nil, refuse("environment", "%v", err)
	}
	if !isSnapshot(opts) {
		out.warnf("only mode snapshot retires containers that are gone; use it when the document lists the whole scope")
	}
	return &podFleet{out: out, scope: scope, environment: environment, containers: map[string]*podGroup{}}, nil
}

func (f *podFleet) add(c podInstance) {
	key := f.scope + "/" + c.container
	if c.namespace != "" {
		key = f.scope + "/" + c.namespace + "/" + c.workload + "/" + c.container
	}
	g := f.containers[key]
	if g == nil {
		g = &podGroup{
			namespace: c.namespace, workload: c.workload, container: c.container, state: c.state,
			ids: map[string]bool{}, nodes: map[string]bool{}, services: map[string]bool{}, images: map[podImageNames]bool{},
		}
		f.containers[key] = g
	}
	g.ids[c.id], g.nodes[c.node], g.services[c.service], g.images[c.image] = true, true, true, true
	if cmp.Or(slices.Index(podStates, c.state)-slices.Index(podStates, g.state), strings.Compare(c.state, g.state)) > 0 {
		g.state = c.state
	}
}

func (f *podFleet) claim() {
	images := podImages{}
	for _, key := range slices.Sorted(maps.Keys(f.containers)) {
		f.claimContainer(key, f.containers[key], images)
	}
	images.claim(f.out)
}

func (f *podFleet) claimContainer(key string, g *podGroup, images podImages) {
	names := map[string]bool{}
	for im := range g.images {
		names[im.name] = true
	}
	ref, err := f.out.add(contracts.TypeContainer, key, map[string]string{
		"namespace": g.namespace, "workload": g.workload, "container": g.container,
		"image": strings.Join(podSorted(names), ","), "replicas": strconv.Itoa(len(g.ids)),
		"state": g.state, "environment": f.environment,
	})
	if err != nil {
		f.out.warnf("a container was skipped: its name %v", err)
		f.out.skip("container")
		return
	}
	keys := images.note(g.images)
	if len(keys) == 0 {
		f.out.warnf("%s has no image name or digest that can be read", ref)
	}
	for _, key := range keys {
		f.out.depend(ref, "image:"+key)
	}
	for _, node := range podSorted(g.nodes) {
		if host, err := parseKey(contracts.TypeHost, node); err != nil {
			f.out.warnf("%s: its node was dropped: the name %v", ref, err)
		} else {
			f.out.depend(ref, "host:"+host)
		}
	}
	for _, name := range podSorted(g.services) {
		if service, err := f.out.add(contracts.TypeService, name, nil); err != nil {
			f.out.warnf("%s: its service was dropped: the name %v", ref, err)
		} else {
			f.out.depend(service, ref)
		}
	}
}

// podSorted returns a set's members, but for "".
func podSorted(set map[string]bool) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(set)), func(s string) bool { return s == "" })
}
