"""The Warp kernels that draw a scene: one sun with shadows, a ruled floor and see-through goals."""

# Warp compiles these functions, and its annotations and types are its own.
# pyright: reportInvalidTypeForm=false, reportArgumentType=false, reportAttributeAccessIssue=false
# pyright: reportOperatorIssue=false, reportIndexIssue=false, reportCallIssue=false, reportReturnType=false
# pyright: reportGeneralTypeIssues=false, reportAssignmentType=false

import warp as wp

wp.set_module_options({"enable_backward": False, "fast_math": True})

MOVING, STATIC, GLASS, MARK = range(4)
"""A solid's kind. A mark is a disc that is painted on whatever static surface is above or below it."""
NOTHING, FLOOR = -2, -1
FAR = 100.0
TILE = 8
EDGE_CONTRAST = 0.06
SKY = wp.vec3(0.87, 0.89, 0.92)
FLOOR_COLOR = wp.vec3(0.60, 0.65, 0.72)
GOAL_COLOR = wp.vec3(0.10, 0.78, 0.42)
GRID = 0.25
"""Metres between the floor's lines."""


@wp.struct
class Solid:
    mesh: wp.uint64
    first_face: int
    kind: int
    radius: float


@wp.struct
class World:
    solids: wp.array[Solid]
    bodies: int
    """How many of the solids are bodies. Goals follow them."""
    normals: wp.array2d[wp.vec3]
    colors: wp.array[wp.vec3]
    floor: float
    """Its height. Below ``-FAR`` there is none."""


@wp.struct
class Shot:
    positions: wp.array[wp.vec3]
    rotations: wp.array[wp.mat33]
    centres: wp.array[wp.vec3]
    """Of each solid's bounding ball."""
    eye: wp.vec3
    corner: wp.vec3
    """The direction through the picture's top left corner."""
    right: wp.vec3
    down: wp.vec3
    """What one pixel adds to it."""
    sun: wp.vec3
    focus: wp.vec3


@wp.struct
class Hit:
    solid: int
    distance: float
    normal: wp.vec3
    color: wp.vec3


@wp.func
def passes_near(centre: wp.vec3, radius: float, start: wp.vec3, direction: wp.vec3) -> bool:
    offset = centre - start
    along = wp.max(wp.dot(offset, direction), 0.0)
    return wp.length_sq(offset) - along * along < radius * radius


@wp.func
def nearest(world: World, shot: Shot, direction: wp.vec3, limit: float, first: int, stop: int) -> Hit:
    """Among a range of the solids."""
    hit = Hit(NOTHING, limit, direction, SKY)
    for index in range(first, stop):
        solid = world.solids[index]
        if solid.kind != MARK and passes_near(shot.centres[index], solid.radius, shot.eye, direction):
            rotation = shot.rotations[index]
            local = direction @ rotation
            query = wp.mesh_query_ray(solid.mesh, (shot.eye - shot.positions[index]) @ rotation, local, hit.distance)
            if query.result:
                face = solid.first_face + query.face
                normal = query.u * world.normals[face, 0] + query.v * world.normals[face, 1]
                normal += (1.0 - query.u - query.v) * world.normals[face, 2]
                # Meshes face either way, so each is lit from the side that is seen.
                normal *= -wp.sign(wp.dot(normal, query.normal) * wp.dot(query.normal, local))
                hit = Hit(index, query.t, wp.normalize(rotation @ normal), world.colors[face])
    return hit


@wp.func
def surface(world: World, shot: Shot, direction: wp.vec3) -> Hit:
    """The first body, or else the floor."""
    height, limit = shot.eye[2] - world.floor, FAR
    if 0.0 < height < -direction[2] * FAR:
        limit = height / -direction[2]
    hit = nearest(world, shot, direction, limit, 0, world.bodies)
    if hit.solid == NOTHING and limit < FAR:
        return Hit(FLOOR, limit, wp.vec3(0.0, 0.0, 1.0), FLOOR_COLOR)
    return hit


@wp.func
def is_shaded(world: World, shot: Shot, point: wp.vec3) -> bool:
    for index in range(world.bodies):
        solid = world.solids[index]
        if passes_near(shot.centres[index], solid.radius, point, shot.sun):
            rotation = shot.rotations[index]
            start = (point - shot.positions[index]) @ rotation
            if wp.mesh_query_ray_anyhit(solid.mesh, start, shot.sun @ rotation, FAR):
                return True
    return False


@wp.func
def depth_in_mark(world: World, shot: Shot, index: int, hit: Hit, point: wp.vec3) -> float:
    """How far within a mark's edge a point is. It is negative outside, and on what moves."""
    takes_marks = hit.solid == FLOOR or (hit.solid >= 0 and world.solids[wp.max(hit.solid, 0)].kind == STATIC)
    if world.solids[index].kind != MARK or not takes_marks:
        return -1.0
    offset = point - shot.centres[index]
    return world.solids[index].radius - wp.length(wp.vec2(offset[0], offset[1]))


@wp.func
def painted(world: World, shot: Shot, hit: Hit, point: wp.vec3) -> wp.vec3:
    """A surface's colour, with the floor's lines and the marks."""
    color, pixel = wp.vec3(hit.color), hit.distance * wp.length(shot.right)
    if hit.solid == FLOOR:
        across = wp.abs(point[0] - GRID * wp.round(point[0] / GRID))
        along = wp.abs(point[1] - GRID * wp.round(point[1] / GRID))
        color *= 1.0 + 0.045 * wp.max(1.0 - wp.min(across, along) / (2.5 * pixel), 0.0)
    for index in range(world.bodies, world.solids.shape[0]):
        depth = depth_in_mark(world, shot, index, hit, point)
        if depth > 0.0:
            color = wp.lerp(color, GOAL_COLOR, wp.where(depth < 4.0 * pixel, 1.0, 0.45))
    return color


@wp.func
def direction_at(shot: Shot, x: float, y: float) -> wp.vec3:
    return wp.normalize(shot.corner + x * shot.right + y * shot.down)


@wp.func
def trace(world: World, shot: Shot, x: float, y: float) -> Hit:
    """The surface at a place in the picture, with the colour that is seen there."""
    direction = direction_at(shot, x, y)
    hit = surface(world, shot, direction)
    color = SKY
    if hit.solid != NOTHING:
        point = shot.eye + hit.distance * direction
        sunlight = wp.max(wp.dot(hit.normal, shot.sun), 0.0)
        if sunlight > 0.0 and is_shaded(world, shot, point + 1e-3 * hit.normal):
            sunlight = 0.0
        light = 0.38 + 0.14 * hit.normal[2] - 0.2 * wp.dot(hit.normal, direction) + 0.5 * sunlight
        color = painted(world, shot, hit, point) * wp.pow(wp.max(light, 0.0), 0.65)
        if hit.solid == FLOOR:
            remoteness = wp.length(point - shot.focus) / wp.length(shot.eye - shot.focus)
            color = wp.lerp(color, SKY, wp.smoothstep(0.5, 5.0, remoteness))
        elif sunlight > 0.0:
            color += wp.vec3(0.2 * wp.pow(wp.max(wp.dot(hit.normal, wp.normalize(shot.sun - direction)), 0.0), 40.0))
    glass = nearest(world, shot, direction, hit.distance, world.bodies, world.solids.shape[0])
    if glass.solid != NOTHING:
        rim = 1.0 + wp.dot(glass.normal, direction)
        color = wp.lerp(color, GOAL_COLOR, 0.3 + 0.65 * rim * rim)
    return Hit(hit.solid, hit.distance, hit.normal, color)


@wp.kernel
def sample_centres(
    world: World, shot: Shot, tiles: wp.array[wp.vec2i], colors: wp.array2d[wp.vec3], distances: wp.array2d[float]
) -> None:
    tile, line, column = wp.tid()
    y, x = TILE * tiles[tile][0] + line, TILE * tiles[tile][1] + column
    if y < colors.shape[0] and x < colors.shape[1]:
        hit = trace(world, shot, float(x) + 0.5, float(y) + 0.5)
        colors[y, x] = hit.color
        distances[y, x] = hit.distance


@wp.kernel
def smooth_edges(
    world: World, shot: Shot, tiles: wp.array[wp.vec2i], colors: wp.array2d[wp.vec3], pixels: wp.array3d[wp.uint8]
) -> None:
    """Only a pixel that differs from its neighbours takes four more rays."""
    tile, line, column = wp.tid()
    y, x = TILE * tiles[tile][0] + line, TILE * tiles[tile][1] + column
    if y >= colors.shape[0] or x >= colors.shape[1]:
        return
    color = colors[y, x]
    across = colors[y, wp.max(x - 1, 0)] + colors[y, wp.min(x + 1, colors.shape[1] - 1)] - 2.0 * color
    along = colors[wp.max(y - 1, 0), x] + colors[wp.min(y + 1, colors.shape[0] - 1), x] - 2.0 * color
    if wp.length_sq(across) + wp.length_sq(along) > EDGE_CONTRAST * EDGE_CONTRAST:
        color += trace(world, shot, float(x) + 0.375, float(y) + 0.125).color
        color += trace(world, shot, float(x) + 0.875, float(y) + 0.375).color
        color += trace(world, shot, float(x) + 0.625, float(y) + 0.875).color
        color += trace(world, shot, float(x) + 0.125, float(y) + 0.625).color
        color /= 5.0
    for channel in range(3):
        pixels[y, x, channel] = wp.uint8(255.0 * wp.clamp(color[channel], 0.0, 1.0) + 0.5)


@wp.kernel
def identify(world: World, shot: Shot, solids: wp.array2d[int]) -> None:
    """The solid that each pixel shows."""
    y, x = wp.tid()
    direction = direction_at(shot, float(x) + 0.5, float(y) + 0.5)
    hit = surface(world, shot, direction)
    solids[y, x] = hit.solid
    if hit.solid < 0 or world.solids[wp.max(hit.solid, 0)].kind == STATIC:
        # A goal counts only where it covers nothing that moves.
        glass = nearest(world, shot, direction, hit.distance, world.bodies, world.solids.shape[0])
        solids[y, x] = wp.max(hit.solid, glass.solid)
    for index in range(world.bodies, world.solids.shape[0]):
        if depth_in_mark(world, shot, index, hit, shot.eye + hit.distance * direction) > 0.0:
            solids[y, x] = index
