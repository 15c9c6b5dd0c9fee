<?xml version="1.0"?>
<adios-config host-language="Fortran">
    <adios-group name="heat">
        <var name="rank" type="integer"/>
        <var name="note" type="string"/>
        <global-bounds dimensions="3,2" offsets="0,rank">
            <var name="T" gwrite="column" type="double" dimensions="3,1"/>
        </global-bounds>
        <attribute name="units" value="K"/>
    </adios-group>
    <method group="heat" method="FLEXPATH">QUEUE_SIZE=4</method>
</adios-config>
