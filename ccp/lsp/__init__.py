"""`ccp lsp`: the Language Server Protocol, as a thin layer over `authoring`."""
