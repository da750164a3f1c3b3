package sources

import "github.com/asset-registry/asset-registry/contracts"

func isPlugins(in *input) bool {
	m := in.manifests()
	return m.holds(m.pluginList || m.backstagePlugins)
}

// readPlugins reads plugins: lists and Backstage's Plugin entities.
func readPlugins(in *input, _ Options, out *claims) error {
	out.whyEmpty = "its plugins list is empty"
	return in.manifests().read(out, func(w *jsonWalker) error {
		return readBackstageEntity(w, contracts.TypePlugin, out)
	})
}
