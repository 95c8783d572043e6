name: fuselab
display_name: fuselab
contributions:
  commands:
    - id: fuselab.stack
      title: Focus stack
      python_name: fuselab._napari.widget:StackWidget
  widgets:
    - command: fuselab.stack
      display_name: Focus stack
