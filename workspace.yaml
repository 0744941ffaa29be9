# PIP_ASSETS_WORKSPACE names the folder that holds pip-assets.yml.
load_from:
  - python_module:
      module_name: pip_assets.definitions
      location_name: pip_assets.definitions
