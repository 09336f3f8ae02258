<!-- What .ci/needs asks Maven for: Apache Cassandra and the libraries that it runs on. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>cartq</groupId>
  <artifactId>local-cassandra</artifactId>
  <version>1</version>
  <packaging>pom</packaging>
  <!-- The parent holds the versions that Cassandra was released with. -->
  <parent>
    <groupId>org.apache.cassandra</groupId>
    <artifactId>cassandra-parent</artifactId>
    <version>5.0.9</version>
    <relativePath/>
  </parent>
  <dependencies>
    <dependency>
      <groupId>org.apache.cassandra</groupId>
      <artifactId>cassandra-all</artifactId>
      <version>${project.parent.version}</version>
    </dependency>
  </dependencies>
</project>
