"""The Warp kernels that draw a scene: one sun with shadows, a ruled floor and see-through goals."""

# Warp compiles these functions, and its annotations and types are its own.
# pyright: basic, reportInvalidTypeForm=false, reportArgumentType=false, reportAttributeAccessIssue=false
# pyright: reportOperatorIssue=false, reportIndexIssue=false, reportCallIssue=false, reportReturnType=false

import warp as wp

wp.set_module_options({"enable_backward": False, "fast_math": True})

MOVING, STATIC, GLASS, MARK = range(4)
"""A solid's kind. A mark is a disc that is painted on whatever static surface is above or below it."""
NOTHING, FLOOR = -2, -1
FAR = 100.0
EDGE_CONTRAST = 0.05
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
    normals: wp.array2d[wp.vec3]
    colors: wp.array[wp.vec3]
    floor: float
    """Its height. Below ``-FAR`` there is none."""


@wp.struct
class Shot:
    poses: wp.array[wp.transform]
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
def nearest(world: World, shot: Shot, direction: wp.vec3, limit: float, is_glass: bool) -> Hit:
    hit = Hit(NOTHING, limit, wp.vec3(0.0, 0.0, 1.0), FLOOR_COLOR)
    if not is_glass and direction[2] < 0.0 and 0.0 < shot.eye[2] - world.floor < -direction[2] * limit:
        hit.solid = FLOOR
        hit.distance = (world.floor - shot.eye[2]) / direction[2]
    for index in range(world.solids.shape[0]):
        solid = world.solids[index]
        is_wanted = solid.kind != MARK and (solid.kind == GLASS) == is_glass
        if is_wanted and passes_near(shot.centres[index], solid.radius, shot.eye, direction):
            inverse = wp.transform_inverse(shot.poses[index])
            start = wp.transform_point(inverse, shot.eye)
            query = wp.mesh_query_ray(solid.mesh, start, wp.transform_vector(inverse, direction), hit.distance)
            if query.result:
                face = solid.first_face + query.face
                normal = query.u * world.normals[face, 0] + query.v * world.normals[face, 1]
                normal += (1.0 - query.u - query.v) * world.normals[face, 2]
                # Meshes face either way, so each is lit from the side that is seen.
                normal *= -wp.sign(
                    wp.dot(normal, query.normal) * wp.dot(query.normal, wp.transform_vector(inverse, direction))
                )
                hit = Hit(
                    index, query.t, wp.normalize(wp.transform_vector(shot.poses[index], normal)), world.colors[face]
                )
    return hit


@wp.func
def is_shaded(world: World, shot: Shot, point: wp.vec3) -> bool:
    for index in range(world.solids.shape[0]):
        solid = world.solids[index]
        if solid.kind < GLASS and passes_near(shot.centres[index], solid.radius, point, shot.sun):
            inverse = wp.transform_inverse(shot.poses[index])
            start = wp.transform_point(inverse, point)
            if wp.mesh_query_ray_anyhit(solid.mesh, start, wp.transform_vector(inverse, shot.sun), FAR):
                return True
    return False


@wp.func
def painted(world: World, shot: Shot, hit: Hit, point: wp.vec3, pixel: float) -> wp.vec3:
    """A static surface's colour, with the floor's lines and the marks. ``pixel`` is one pixel's width there."""
    color = hit.color
    if hit.solid == FLOOR:
        across = wp.abs(point[0] - GRID * wp.round(point[0] / GRID))
        along = wp.abs(point[1] - GRID * wp.round(point[1] / GRID))
        color *= 1.0 + 0.045 * wp.max(1.0 - wp.min(across, along) / (2.5 * pixel), 0.0)
    for index in range(world.solids.shape[0]):
        if world.solids[index].kind == MARK:
            offset = point - shot.centres[index]
            inside = world.solids[index].radius - wp.length(wp.vec2(offset[0], offset[1]))
            if inside > 0.0:
                color = wp.lerp(color, GOAL_COLOR, wp.where(inside < 4.0 * pixel, 1.0, 0.45))
    return color


@wp.func
def direction_at(shot: Shot, x: float, y: float) -> wp.vec3:
    return wp.normalize(shot.corner + x * shot.right + y * shot.down)


@wp.func
def color_at(world: World, shot: Shot, x: float, y: float) -> wp.vec3:
    direction = direction_at(shot, x, y)
    hit = nearest(world, shot, direction, FAR, False)
    color = SKY
    if hit.solid != NOTHING:
        point = shot.eye + hit.distance * direction
        color = hit.color
        if hit.solid == FLOOR or world.solids[wp.max(hit.solid, 0)].kind == STATIC:
            color = painted(world, shot, hit, point, hit.distance * wp.length(shot.right))
        sunlight = wp.max(wp.dot(hit.normal, shot.sun), 0.0)
        if sunlight > 0.0 and is_shaded(world, shot, point + 1e-3 * hit.normal):
            sunlight = 0.0
        light = 0.38 + 0.14 * hit.normal[2] - 0.2 * wp.dot(hit.normal, direction) + 0.5 * sunlight
        color *= wp.pow(wp.max(light, 0.0), 0.65)
        if hit.solid == FLOOR:
            color = wp.lerp(
                color, SKY, wp.smoothstep(0.5, 5.0, wp.length(point - shot.focus) / wp.length(shot.eye - shot.focus))
            )
        elif sunlight > 0.0:
            color += wp.vec3(0.2 * wp.pow(wp.max(wp.dot(hit.normal, wp.normalize(shot.sun - direction)), 0.0), 40.0))
    glass = nearest(world, shot, direction, hit.distance, True)
    if glass.solid != NOTHING:
        rim = 1.0 + wp.dot(glass.normal, direction)
        color = wp.lerp(color, GOAL_COLOR, 0.3 + 0.65 * rim * rim)
    return color


@wp.kernel
def sample_centres(world: World, shot: Shot, colors: wp.array2d[wp.vec3]) -> None:
    y, x = wp.tid()
    colors[y, x] = color_at(world, shot, float(x) + 0.5, float(y) + 0.5)


@wp.kernel
def smooth_edges(world: World, shot: Shot, colors: wp.array2d[wp.vec3], pixels: wp.array3d[wp.uint8]) -> None:
    """Only a pixel that differs from its neighbours takes four more rays."""
    y, x = wp.tid()
    color = colors[y, x]
    across = colors[y, wp.max(x - 1, 0)] + colors[y, wp.min(x + 1, colors.shape[1] - 1)] - 2.0 * color
    along = colors[wp.max(y - 1, 0), x] + colors[wp.min(y + 1, colors.shape[0] - 1), x] - 2.0 * color
    if wp.length_sq(across) + wp.length_sq(along) > EDGE_CONTRAST * EDGE_CONTRAST:
        color += color_at(world, shot, float(x) + 0.375, float(y) + 0.125)
        color += color_at(world, shot, float(x) + 0.875, float(y) + 0.375)
        color += color_at(world, shot, float(x) + 0.625, float(y) + 0.875)
        color += color_at(world, shot, float(x) + 0.125, float(y) + 0.625)
        color /= 5.0
    for channel in range(3):
        pixels[y, x, channel] = wp.uint8(255.0 * wp.clamp(color[channel], 0.0, 1.0) + 0.5)


@wp.kernel
def identify(world: World, shot: Shot, solids: wp.array2d[int]) -> None:
    """The solid that each pixel shows."""
    y, x = wp.tid()
    direction = direction_at(shot, float(x) + 0.5, float(y) + 0.5)
    hit = nearest(world, shot, direction, FAR, False)
    solids[y, x] = wp.max(hit.solid, nearest(world, shot, direction, hit.distance, True).solid)
