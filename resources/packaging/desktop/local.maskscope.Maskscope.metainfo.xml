<?xml version="1.0" encoding="UTF-8"?>
<component type="desktop-application">
  <!-- An id is a reversed domain name. The project has no domain, and "local" is reserved. -->
  <id>local.maskscope.Maskscope</id>
  <name>Maskscope</name>
  <summary>See what an attention mask does</summary>
  <metadata_license>MIT</metadata_license>
  <project_license>MIT</project_license>
  <description>
    <p>
      Maskscope draws the scores, mask and weights of an attention head, and the arithmetic behind every number.
      It is made for teachers at a projector, for students, and for engineers who doubt their mask.
    </p>
    <ul>
      <li>Write a mask as a short expression, or paint it, and see the weights move</li>
      <li>Generate text token by token with a small built-in language model, with no network</li>
      <li>Train a model under a mask and see what a leak does to it</li>
    </ul>
  </description>
  <launchable type="desktop-id">maskscope.desktop</launchable>
  <provides>
    <binary>maskscope</binary>
    <mediatype>application/x-maskscope</mediatype>
  </provides>
  <content_rating type="oars-1.1"/>
</component>
