<?xml version="1.0"?>
<adios-config>
    <io name="heat">
        <engine type="Plugin">
            <parameter key="PluginName" value="cairn"/>
            <parameter key="PluginLibrary" value="cairn_adios2"/>
            <parameter key="channel" value="heat"/>
        </engine>
    </io>
</adios-config>
