"""What a step may carry along: delays, noise, events and tangent vectors."""
