return {
  LrSdkVersion = 6.0,
  LrToolkitIdentifier = "fuselab.stack",
  LrPluginName = "fuselab",
  LrExportFilterProvider = { title = "Stack with fuselab", file = "action.lua", id = "stack" },
}
