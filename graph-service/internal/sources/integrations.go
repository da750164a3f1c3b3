package sources

import "github.com/asset-registry/asset-registry/contracts"

func isIntegrations(in *input) bool {
	m := in.manifests()
	return m.holds(m.integrationList)
}

func readIntegrations(in *input, _ Options, out *claims) error {
	out.whyEmpty = "its integrations list is empty"
	return in.manifests().read(out, func(w *jsonWalker) error {
		for name := range w.members() {
			switch name {
			case "integrations":
				if err := readCatalogList(w, contracts.TypeIntegration, "provider", out); err != nil {
					return err
				}
			case "plugins":
				w.place().warnf(out, "plugins have a source of their own; send the file again with format=plugins")
			default:
				catalogWarnMisspelt(w, out, []string{"integrations"})
			}
		}
		return nil
	})
}
