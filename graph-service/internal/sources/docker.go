package sources

import (
	"cmp"
	"strings"
)

func isDockerInspect(in *input) bool {
	m := in.manifests()
	return m.holds(m.docker)
}

// readDockerInspect reads what docker inspect and podman inspect print.
func readDockerInspect(in *input, opts Options, out *claims) error {
	fleet, err := newPodFleet(opts, out)
	if err != nil {
		return err
	}
	out.whyEmpty = "it describes no container; make it with docker inspect $(docker ps -aq)"
	err = in.manifests().read(out, func(w *jsonWalker) error {
		at := w.place()
		switch c, isContainer := readDockerObject(w); {
		case !isContainer:
			out.skip("not a container")
		case c.container == "":
			return at.refuse("has a container without a name")
		default:
			fleet.add(c)
			out.roomFor(len(fleet.containers))
		}
		return out.err
	})
	if err == nil {
		fleet.claim()
	}
	return err
}

// readDockerObject tells a container from an image, network or volume by its State.
func readDockerObject(w *jsonWalker) (c podInstance, isContainer bool) {
	var (
		services                 podServiceNames
		podmanName, podmanDigest string
	)
	for name := range w.members() {
		switch name {
		case "id":
			c.id = w.string()
		case "name":
			c.container = strings.TrimPrefix(w.string(), "/")
		case "image":
			c.image.resolved = w.string()
		case "imagename":
			podmanName = w.string()
		case "imagedigest":
			podmanDigest = w.string()
		case "imagemanifestdescriptor":
			for member := range w.members() {
				if member == "digest" {
					c.image.platform = w.string()
				}
			}
		case "state":
			if isContainer = w.peek() == '{'; isContainer {
				c.state = readDockerState(w)
			}
		case "config":
			c.image.name = readDockerConfig(w, &services)
		}
	}
	c.image.name, c.service = cmp.Or(c.image.name, podmanName), services.best()
	if podmanDigest != "" {
		c.image.id = "@" + podmanDigest
	}
	return c, isContainer
}

func readDockerConfig(w *jsonWalker, services *podServiceNames) (imageName string) {
	for name := range w.members() {
		switch name {
		case "image":
			imageName = w.string()
		case "labels":
			for label := range w.members() {
				services.readLabel(label, w)
			}
		}
	}
	return imageName
}

// readDockerState falls back on Running, which is all that old versions give.
func readDockerState(w *jsonWalker) string {
	var status, running string
	for name := range w.members() {
		switch name {
		case "status":
			status = strings.ToLower(w.string())
		case "running":
			if running = "exited"; w.scalar() == "true" {
				running = "running"
			}
		}
	}
	return cmp.Or(status, running)
}
