"""JSON-RPC: transports, connections and dispatch. It knows nothing of what a method means."""
