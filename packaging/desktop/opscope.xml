<?xml version="1.0" encoding="UTF-8"?>
<!-- .ini, .bin and .json are left alone: most such files are not an operator's. -->
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="text/x-mlir">
    <comment>MLIR source</comment>
    <sub-class-of type="text/plain"/>
    <glob pattern="*.mlir"/>
  </mime-type>
  <mime-type type="text/x-opscope-workspace">
    <comment>Opscope workspace</comment>
    <sub-class-of type="text/plain"/>
    <icon name="opscope"/>
    <glob pattern="opscope.toml" weight="60"/>
  </mime-type>
  <mime-type type="application/x-npy">
    <comment>NumPy array</comment>
    <glob pattern="*.npy"/>
  </mime-type>
  <mime-type type="application/x-npz">
    <comment>NumPy archive</comment>
    <sub-class-of type="application/zip"/>
    <glob pattern="*.npz"/>
  </mime-type>
  <mime-type type="application/x-safetensors">
    <comment>Safetensors archive</comment>
    <glob pattern="*.safetensors"/>
  </mime-type>
</mime-info>
