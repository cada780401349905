<?xml version="1.0"?>
<!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">
<!-- Hosts on one switch that never blocks: 100 Gb/s each way, 1.5 us from host to host, and 0.3 us of a host's time
     for each message that it sends or receives. -->
<platform version="4.1">
  <config>
    <prop id="network/crosstraffic" value="0"/>
    <prop id="smpi/os" value="0:3e-7:0"/>
    <prop id="smpi/ois" value="0:3e-7:0"/>
    <prop id="smpi/or" value="0:3e-7:0"/>
    <prop id="smpi/wtime" value="0"/>
    <prop id="smpi/test" value="0"/>
    <prop id="smpi/simulate-computation" value="no"/>
    <prop id="smpi/host-speed" value="1Gf"/>
  </config>
  <cluster id="cluster" prefix="host" suffix="" radical="1-1024" speed="1Gf" bw="100Gbps" lat="0.75us"
           sharing_policy="SPLITDUPLEX"/>
</platform>
