<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="application/x-shardscope+json">
    <comment>Shardscope scenario</comment>
    <sub-class-of type="application/json"/>
    <icon name="shardscope"/>
    <!-- Sharing the pattern makes the desktop look inside; the lower weight leaves all other JSON as it was. -->
    <glob pattern="*.json" weight="40"/>
    <magic priority="80">
      <match type="string" offset="0:64" value="&quot;shardscope-"/>
    </magic>
  </mime-type>
</mime-info>
