<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>dev.dowse</groupId>
    <artifactId>dowse-parent</artifactId>
    <version>0.1.0</version>
  </parent>

  <artifactId>dowse-bench</artifactId>
  <description>Measures what dowse and its peers cost a traced program; scripts/bench runs it</description>

  <properties>
    <maven.install.skip>true</maven.install.skip>
  </properties>

  <dependencies>
    <dependency>
      <groupId>dev.dowse</groupId>
      <artifactId>dowse-core</artifactId>
    </dependency>
  </dependencies>
</project>
