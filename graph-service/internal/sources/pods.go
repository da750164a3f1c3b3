package sources

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

// isPods also takes Kubernetes objects that hold no pod, to say so.
func isPods(in *input) bool {
	m := in.manifests()
	return m.holds(m.pods || (m.otherKubernetes && !m.backstage && !m.integrationList && !m.pluginList))
}

// A podObject is a Kubernetes object, with the fields that matter if it is a pod or a list.
type podObject struct {
	at                          manifestPlace
	kind, name, namespace, node string
	ownerKind, ownerName        string
	templateHash, phase         string
	services                    podServiceNames
	containers                  []podContainer
	statuses                    map[string]podContainer

	stored      bool // it has a resourceVersion, so a cluster wrote it
	static      bool
	joined      bool // kind was given twice
	hasItems    bool
	continued   bool // it is one page of a longer list
	kindlessAt  *manifestPlace
	kindless    int // items that have neither a kind nor containers
	kindIsAtEnd bool
}

// A podContainer is an entry of a pod's spec or of its status.
type podContainer struct{ name, image, imageID, state string }

type podReader struct {
	*podFleet
	snapshot bool
	// unfinished is the last pod, if it is from a cluster and yet has no phase.
	unfinished *manifestPlace
}

func readPods(in *input, opts Options, out *claims) error {
	m := in.manifests()
	if m.err != nil {
		return m.err
	}
	fleet, err := newPodFleet(opts, out)
	if err != nil {
		return err
	}
	r := &podReader{podFleet: fleet, snapshot: isSnapshot(opts)}
	err = m.read(out, func(w *jsonWalker) error { return r.object(w, nil) })
	if err != nil {
		return err
	}
	if m.isYAML && r.unfinished != nil {
		return r.unfinished.refuse("is truncated: its last pod has no status.phase")
	}
	out.whyEmpty = "it holds no pod; make it with kubectl get pods -A -o json"
	out.mayBeEmpty = r.snapshot && len(out.doc.Skipped) == 0 && len(fleet.containers) == 0
	fleet.claim()
	return nil
}

func isSnapshot(opts Options) bool {
	return strings.EqualFold(strings.TrimSpace(opts.Mode), "snapshot")
}

// object reads a top-level object, or an item of list.
func (r *podReader) object(w *jsonWalker, list *podObject) error {
	p := &podObject{at: w.place(), statuses: map[string]podContainer{}}
	for name := range w.members() {
		switch name {
		case "kind":
			p.joined, p.kindIsAtEnd = p.joined || p.kind != "", p.hasItems
			p.kind = strings.ToLower(w.string())
		case "metadata":
			p.readMetadata(w)
		case "spec":
			p.readSpec(w)
		case "status":
			p.readStatus(w)
		case "items":
			p.hasItems = true
			for range w.elements() {
				if err := r.object(w, p); err != nil {
					return err
				}
			}
		}
	}
	r.out.roomFor(len(r.containers))
	return cmp.Or(r.out.err, r.take(p, list))
}

// take refuses whatever looks cut short, since a snapshot of it would retire the rest.
func (r *podReader) take(p, list *podObject) error {
	switch {
	case p.joined:
		return p.at.refuse(manifestsJoined)
	case p.hasItems || p.kind == "list" || p.kind == "podlist":
		return r.takeList(p)
	case p.kind == "pod" || (p.kind == "" && len(p.containers) > 0):
		return r.takePod(p)
	case p.kind == "" && list != nil:
		list.kindless++
		list.kindlessAt = cmp.Or(list.kindlessAt, &p.at)
	case p.kind == "" || (p.name == "" && list == nil):
		return p.at.refuse("is truncated or incomplete: an object has no kind or no name")
	default:
		r.unfinished = nil
		r.out.skip(manifestKind(p.kind))
	}
	return nil
}

func (r *podReader) takeList(p *podObject) error {
	itemKind, isList := strings.CutSuffix(p.kind, "list")
	switch {
	case !isList || !p.hasItems:
		return p.at.refuse("is truncated or incomplete: a list needs both its items and its kind, which kubectl writes last")
	case p.continued && r.snapshot:
		return p.at.refuse("is one page of a longer list, and a snapshot of it would retire the rest: metadata.continue is set")
	case p.continued:
		p.at.warnf(r.out, "this is one page of a longer list")
	}
	if p.kindless > 0 {
		if itemKind == "" || itemKind == "pod" {
			return p.kindlessAt.refuse("is truncated or incomplete: an item has neither a kind nor containers")
		}
		r.out.doc.Skipped[manifestKind(itemKind)] += p.kindless
	}
	if p.kindIsAtEnd {
		r.unfinished = nil
	}
	return nil
}

func (r *podReader) takePod(p *podObject) error {
	if p.name == "" || len(p.containers) == 0 || slices.ContainsFunc(p.containers, func(c podContainer) bool { return c.name == "" }) {
		return p.at.refuse("is truncated or incomplete: a pod lacks its name, its containers or a container's name")
	}
	if r.unfinished = nil; p.stored && p.phase == "" {
		r.unfinished = &p.at
	}
	namespace, workload := cmp.Or(p.namespace, "default"), p.workload()
	for _, c := range p.containers {
		status := p.statuses[c.name]
		r.add(podInstance{
			namespace: namespace, workload: workload, container: c.name,
			id: p.name, node: p.node, service: p.services.best(), state: status.state,
			image: podImageNames{name: c.image, id: status.imageID, resolved: status.image},
		})
	}
	return nil
}

var podJobSuffix = regexp.MustCompile(`-\d+$`)

// workload returns the name that outlives the pod.
func (p *podObject) workload() string {
	switch {
	case p.ownerKind == "node" || p.static:
		return strings.TrimSuffix(p.name, "-"+cmp.Or(p.node, p.ownerName))
	case p.ownerKind == "replicaset":
		return strings.TrimSuffix(p.ownerName, "-"+p.templateHash)
	case p.ownerKind == "job":
		return podJobSuffix.ReplaceAllString(p.ownerName, "")
	}
	return cmp.Or(p.ownerName, p.name)
}

func (p *podObject) readMetadata(w *jsonWalker) {
	for name := range w.members() {
		switch name {
		case "name":
			p.name = w.string()
		case "generatename":
			p.name = cmp.Or(p.name, strings.TrimSuffix(w.string(), "-"))
		case "namespace":
			p.namespace = w.string()
		case "resourceversion":
			p.stored = w.string() != ""
		case "continue":
			p.continued = w.string() != ""
		case "ownerreferences":
			for range w.elements() {
				p.readOwner(w)
			}
		case "labels":
			for label := range w.members() {
				if label == "pod-template-hash" || label == "rollouts-pod-template-hash" {
					p.templateHash = w.string()
				}
				p.services.readLabel(label, w)
			}
		case "annotations":
			for annotation := range w.members() {
				switch annotation {
				case "resource.opentelemetry.io/service.name":
					p.services[0] = w.string()
				case "kubernetes.io/config.mirror":
					p.static = true
				}
			}
		}
	}
}

// readOwner keeps the controller. Failing one, it takes an owner of a kind that always is one.
func (p *podObject) readOwner(w *jsonWalker) {
	var kind, name, controller string
	for member := range w.members() {
		switch member {
		case "kind":
			kind = strings.ToLower(w.string())
		case "name":
			name = w.string()
		case "controller":
			controller = w.scalar()
		}
	}
	usual := slices.Contains([]string{"replicaset", "statefulset", "daemonset", "job", "node", "replicationcontroller"}, kind)
	if name != "" && (strings.EqualFold(controller, "true") || (controller == "" && usual && p.ownerName == "")) {
		p.ownerKind, p.ownerName = kind, name
	}
}

func (p *podObject) readSpec(w *jsonWalker) {
	for name := range w.members() {
		switch name {
		case "nodename":
			p.node = w.string()
		case "initcontainers", "containers", "ephemeralcontainers":
			for range w.elements() {
				p.containers = append(p.containers, readPodContainer(w))
				if len(p.containers) > MaxAssets {
					w.err = tooLarge("names more than %d assets", MaxAssets)
				}
			}
		}
	}
}

func (p *podObject) readStatus(w *jsonWalker) {
	for name := range w.members() {
		switch name {
		case "phase":
			p.phase = w.string()
		case "initcontainerstatuses", "containerstatuses", "ephemeralcontainerstatuses":
			for range w.elements() {
				if status := readPodContainer(w); len(p.statuses) < MaxAssets {
					p.statuses[status.name] = status
				}
			}
		}
	}
}

func readPodContainer(w *jsonWalker) (c podContainer) {
	for name := range w.members() {
		switch name {
		case "name":
			c.name = w.string()
		case "image":
			c.image = w.string()
		case "imageid":
			c.imageID = w.string()
		case "state":
			for state := range w.members() {
				if slices.Contains(podStates, state) && w.peek() != 'n' {
					c.state = state
				}
			}
		}
	}
	return c
}
