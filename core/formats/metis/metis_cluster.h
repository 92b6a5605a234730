#pragma once

#include "core/syntax/json_node.h"

#include <map>

namespace shardscope {

// A cluster in the two files of Metis (Um et al., USENIX ATC 2024).

/// A hostfile: a line for each node.
struct HostList {
    struct Host {
        std::string address;
        int slots = 1;
        int line = 1;
    };

    std::string file;
    std::vector<Host> hosts;
    int devices = 0;
};

/// A clusterfile.json: what is at each address.
struct HostTypes {
    struct Type {
        std::string device;
        double memoryBytes = 0;
        double insideBytesPerS = 0;
        double betweenBytesPerS = 0; ///< for the whole node

        bool operator==(const Type&) const = default;
    };

    std::string file;
    std::map<std::string, Type> byAddress;
};

/// A cluster whose nodes were listed one by one, and so keeps its GPU count.
struct ListedCluster {
    Cluster cluster;
};

bool isHostfile(std::string_view text);
HostList readHostfile(std::string_view text, std::string file);

bool isClusterfile(const JsonNode& root);
HostTypes readClusterfile(const JsonNode& root);

/// Equal nodes become one group, in the order in which they first appear. Throws InputError.
ListedCluster clusterOf(const HostList& list, const HostTypes& types);

} // namespace shardscope
